-- The runs of a retry chain share an `idempotencyKey`, so an attempt of one waits for any attempt
-- of another to end. That includes a cancelled attempt that is still cleaning up.

local Holders = require('gates.holders')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Call = require('storage.call')
local Set = require('storage.set')
local Values = require('storage.values')

-- More than one, as the first may be cancelled before it starts. Seldom do more than two wait.
local WOKEN = 10

---@param origin string
---@return string
local function holdersKey(origin)
  return Call.key('holders', 'chain', origin)
end

---@param run Run
---@return string[]
local function blockers(run)
  return run.origin and Holders.runIds(Holders.others(holdersKey(run.origin), run, true)) or Values.NONE
end

---@type Gate
return {
  name = 'chain',
  blockers = blockers,

  check = function(run)
    if run.origin and blockers(run)[1] then
      return 'chain:' .. run.origin, 'AlreadyActive'
    end
  end,

  -- Most runs are never retried, so one holds its chain only once it has one, or could soon.
  hold = function(run, task)
    if task.lease and (run.origin or task.lease.stop) then
      task.retryChain = run.origin or run.id
      Task.save(task)
      Set.add(holdersKey(task.retryChain), task.id)
    end
  end,

  release = function(task)
    if task.retryChain then
      Set.remove(holdersKey(task.retryChain), task.id)
      Transitions.wake('chain:' .. task.retryChain, WOKEN)
    end
  end,

  review = function(run)
    return not blockers(run)[1], 'AlreadyActive'
  end,
}
