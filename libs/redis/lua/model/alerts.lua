-- Alerts wait in a list until some process has delivered them.

local Call = require('storage.call')
local Text = require('storage.text')
local Writes = require('storage.writes')

local KEPT = 10000
local WANTED_MS = 24 * 3600 * 1000

local LIST, WANTED = Call.key('alerts'), Call.key('alerts', 'wanted')

local Alerts = {}

---@type string?
local firstAdded
local delivered = 0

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
  local alert = cjson.encode({ status = status, at = Call.now, incident = incident })
  firstAdded = firstAdded or alert
  Writes.expect(LIST, 'list')
  Writes.add({ 'RPUSH', LIST, alert })
  Writes.add({ 'LTRIM', LIST, tostring(-KEPT), '-1' })
  return true
end

---@return string?
function Alerts.oldest()
  return Writes.read('LINDEX', LIST, delivered) or firstAdded
end

---@param alert string
function Alerts.noteDelivered(alert)
  if Alerts.oldest() == alert then
    delivered = delivered + 1
    Writes.add({ 'LPOP', LIST })
  end
end

return Alerts
