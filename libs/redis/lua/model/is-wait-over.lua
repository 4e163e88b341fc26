-- When a step that waits is over: a sleep, a `receive` or `children`.

local Messages = require('model.messages')
local Call = require('storage.call')

---@param run Run
---@param step RunStep
---@return boolean
return function(run, step)
  return step.finishedAt ~= nil
    or (step.wakeAt or math.huge) <= Call.now
    or step.pending == 0
    or Messages.find(run, step) ~= nil
end
