-- Gives a run a message, and wakes the run if it waits for that.
--
--   in   id, name, data (JSON), key?
--   out  sent, repeated (its key has been used), missing, finished, no-handler or limit

local Suspension = require('gates.suspension')
local Runs = require('lifecycle.runs')
local Messages = require('model.messages')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { id: string, name: string, data: string, key?: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run then
    return 'missing'
  elseif input.key and Messages.hasKey(run, input.key) then
    return 'repeated'
  elseif not Runs.enforce(run) then
    return 'finished'
  elseif not run.job then
    return 'no-handler'
  end
  Script.addsWork()
  if not Messages.add(run, input.name, input.data, input.key) then
    return 'limit'
  end
  Suspension.wake(run)
  return 'sent'
end)
