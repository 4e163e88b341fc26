-- Alerts wait in a list until some process has delivered them.

local Call = require('storage.call')
local Text = require('storage.text')
local Values = require('storage.values')
local Writes = require('storage.writes')

local KEPT = 10000
local WANTED_MS = 24 * 3600 * 1000

local LIST, WANTED, DROPPED = Call.key('alerts'), Call.key('alerts', 'wanted'), Call.key('alerts', 'dropped')

local Alerts = {}

---@type integer?
local length

function Alerts.want()
  Text.set(WANTED, '1', WANTED_MS)
end

-- Returns whether it was added, which it is only if some process lately asked for alerts.
---@param status 'firing'|'resolved'
---@param incident table
---@return boolean
function Alerts.add(status, incident)
  if not Text.get(WANTED) then
    return false
  end
  length = (length or Writes.read('LLEN', LIST)) + 1
  Writes.add({ 'RPUSH', LIST, cjson.encode({ status = status, at = Call.now, incident = incident }) })
  if length > KEPT then
    Writes.add({ 'LTRIM', LIST, tostring(-KEPT), '-1' })
    Text.increment(DROPPED)
  end
  return true
end

-- As they were before this call.
---@param limit integer
---@return string[]
function Alerts.oldest(limit)
  return Writes.read('LRANGE', LIST, 0, limit - 1)
end

-- How many a full list has lost that nobody has been told of.
---@return number
function Alerts.dropped()
  return tonumber(Text.get(DROPPED)) or 0
end

---@param alerts string[]
---@param dropped integer How many losses were told with them.
function Alerts.noteDelivered(alerts, dropped)
  for _, alert in ipairs(alerts) do
    Writes.add({ 'LREM', LIST, '1', alert })
  end
  local untold = Alerts.dropped() - dropped
  if dropped > 0 and untold > 0 then
    Text.set(DROPPED, Values.digits(untold))
  elseif dropped > 0 then
    Text.delete(DROPPED)
  end
end

return Alerts
