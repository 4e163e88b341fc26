-- A schedule's unstarted runs, by when they are due. Ticks are kept apart from extra runs, such as
-- a start run, a retry or a postponed tick, which neither supersede nor are superseded.

local Run = require('model.run')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local Backlog = {}

---@param name string
---@return string
function Backlog.ticks(name)
  return Call.key('line', 'ticks', name)
end

---@param name string
---@return string
function Backlog.extras(name)
  return Call.key('line', 'extras', name)
end

---@param run Run
---@return string
function Backlog.keyOf(run)
  local name = run.schedule --[[@as string]]
  return Run.isTick(run) and not run.exemptFromCatchUp and Backlog.ticks(name) or Backlog.extras(name)
end

---@param run Run
function Backlog.add(run)
  SortedSet.add(Backlog.keyOf(run), run.id, Run.due(run))
end

---@param run Run
function Backlog.remove(run)
  SortedSet.remove(Backlog.keyOf(run), run.id)
end

-- The ticks, then the extra runs, that are due between two instants.
---@param name string
---@param from number
---@param to number
---@return string[]
function Backlog.between(name, from, to)
  local ids = SortedSet.range(Backlog.ticks(name), from, to, SortedSet.ALL)
  for _, id in ipairs(SortedSet.range(Backlog.extras(name), from, to, SortedSet.ALL)) do
    ids[#ids + 1] = id
  end
  return ids
end

-- Up to `limit` ticks, and as many extra runs, of those that are due last before this one.
---@param run Run
---@param limit integer
---@return Run[]
function Backlog.before(run, limit)
  local name, runs = assert(run.schedule), {}
  for _, backlog in ipairs({ Backlog.ticks(name), Backlog.extras(name) }) do
    for _, id in ipairs(SortedSet.latest(backlog, Run.due(run) - 1, limit)) do
      runs[#runs + 1] = Run.require(id)
    end
  end
  return runs
end

return Backlog
