-- Gives one process at a time the oldest alerts to deliver, and takes its word on lasting conditions.
--
--   out  { held, waitMs?, alerts?, dropped? }

local Alerts = require('model.alerts')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Script = require('storage.script')
local Text = require('storage.text')

local SENDER, PAUSE = Call.key('alerts', 'sender'), Call.key('alerts', 'pause')
local CONDITIONS = Call.key('conditions')

---@type Shape
local CONDITION = { since = 'number' }

---@class AlertsInput
---@field sender string
---@field leaseMs number
---@field delivered? { alerts: string[], dropped: integer } What it has dealt with.
---@field pauseMs? integer How long no process may post, whichever is the sender by then.
---@field limit? integer How many alerts it wants.
---@field resign? true
---@field conditions? table<string, string> A message for each kind that holds now.
---@field graceMs? number How long one must hold before there is an alert.

---@param holding table<string, string>
---@param graceMs number
local function noteConditions(holding, graceMs)
  for kind in pairs(Hash.all(CONDITIONS)) do
    if not holding[kind] then
      local incident = Json.get(CONDITIONS, kind, CONDITION)
      Hash.set(CONDITIONS, kind, nil)
      if incident and incident.told then
        Alerts.add('resolved', incident)
      end
    end
  end
  for kind, message in pairs(holding) do
    local incident = Json.get(CONDITIONS, kind, CONDITION) or { kind = kind, since = Call.now }
    if not incident.told then
      incident.message = message
      incident.told = Call.now - incident.since >= graceMs and Alerts.add('firing', incident)
      Hash.set(CONDITIONS, kind, cjson.encode(incident))
    end
  end
end

---@param input AlertsInput
return Script.run(function(input)
  Alerts.want()
  if input.delivered then
    Alerts.noteDelivered(input.delivered.alerts, input.delivered.dropped)
  end
  if input.pauseMs then
    Text.set(PAUSE, '1', input.pauseMs)
  end
  if (Text.get(SENDER) or input.sender) ~= input.sender then
    return { held = false }
  elseif input.resign then
    Text.delete(SENDER)
    return { held = false }
  end
  Text.set(SENDER, input.sender, input.leaseMs)
  if input.conditions then
    noteConditions(input.conditions, input.graceMs)
  end
  local waitMs = input.pauseMs or math.max(redis.call('PTTL', PAUSE), 0)
  local alerts = input.limit and Alerts.oldest(input.limit)
  return { held = true, waitMs = waitMs, alerts = alerts, dropped = Alerts.dropped() }
end)
