-- A debounce key's follow-up waits for the key's started run, until that run is closed and its
-- last lease has ended.

local Holders = require('gates.holders')
local DebounceKey = require('model.debounce-key')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Set = require('storage.set')
local Values = require('storage.values')

local holdersKey = DebounceKey.holdersKey

---@param run Run
---@return string[]
local function blockers(run)
  if not run.debounce or run.attempts > 0 then
    return Values.NONE
  end
  local started = DebounceKey.get(run.debounce).started
  return started and { started } or Holders.runIds(Holders.others(holdersKey(run.debounce), run))
end

---@type Gate
return {
  name = 'debounce',
  blockers = blockers,

  check = function(run)
    if run.debounce and blockers(run)[1] then
      return 'debounce:' .. run.debounce, 'AlreadyActive'
    end
  end,

  hold = function(run, task)
    if run.debounce then
      task.debounce = run.debounce
      Task.save(task)
      Set.add(holdersKey(run.debounce), task.id)
    end
  end,

  release = function(task)
    if task.debounce and task.deleted then
      Set.remove(holdersKey(task.debounce), task.id)
      Transitions.wake('debounce:' .. task.debounce, 1)
    end
  end,

  review = function(run)
    return not blockers(run)[1], 'AlreadyActive'
  end,
}
