-- Gives one process at a time the oldest alert to deliver, and takes its word on lasting conditions.
--
--   in   sender, leaseMs, delivered? (the alert that it has dealt with), resign?
--        conditions?  { [kind]: message } for those that hold now; graceMs
--   out  { held, alert? }

local WANTED_MS = 24 * 3600 * 1000

call('SET', key('alerts', 'wanted'), 1, 'PX', WANTED_MS)
if input.delivered and call('LINDEX', key('alerts'), 0) == input.delivered then
  call('LPOP', key('alerts'))
end
if (call('GET', key('alerts', 'sender')) or input.sender) ~= input.sender then
  return { held = false }
elseif input.resign then
  call('DEL', key('alerts', 'sender'))
  return { held = false }
end
call('SET', key('alerts', 'sender'), input.sender, 'PX', input.leaseMs)

if input.conditions then
  for _, kind in ipairs(call('HKEYS', key('conditions'))) do
    local incident = not input.conditions[kind] and decode(call('HGET', key('conditions'), kind))
    if incident then
      call('HDEL', key('conditions'), kind)
    end
    if incident and incident.told then
      Incident.tell('resolved', incident)
    end
  end
  for kind, message in pairs(input.conditions) do
    local incident = decode(call('HGET', key('conditions'), kind)) or { kind = kind, since = now }
    if not incident.told then
      incident.message = message
      incident.told = now - incident.since >= input.graceMs and Incident.tell('firing', incident)
      call('HSET', key('conditions'), kind, cjson.encode(incident))
    end
  end
end
return { held = true, alert = call('LINDEX', key('alerts'), 0) or nil }
