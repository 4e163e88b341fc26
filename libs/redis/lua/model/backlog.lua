-- A schedule's unstarted runs, by when they are due. Ticks are kept apart from extra runs, such as
-- a start run, a retry or a postponed tick, which neither supersede nor are superseded.
-- A tick with an implied task is its schedule's only open run, and is entered when that task is saved.

local Indexes = require('model.indexes')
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
---@return boolean
function Backlog.isExtra(run)
  return not Run.isTick(run) or run.exemptFromCatchUp == true
end

---@param run Run
---@return string
function Backlog.keyOf(run)
  local name = run.schedule --[[@as string]]
  return Backlog.isExtra(run) and Backlog.extras(name) or Backlog.ticks(name)
end

-- Whether a schedule's run belongs in its backlog.
---@param run Run
---@return boolean
function Backlog.holds(run)
  return run.task ~= nil and run.attempts == 0 and not run.finishedAt
end

---@param run Run
function Backlog.add(run)
  if run.task then
    SortedSet.add(Backlog.keyOf(run), run.id, Run.due(run))
  end
end

---@param run Run
function Backlog.remove(run)
  if run.task then
    SortedSet.remove(Backlog.keyOf(run), run.id)
  end
end

-- The ticks, then the extra runs, that are due between two instants.
---@param name string
---@param from number
---@param to number
---@param limit? integer Of each kind.
---@return string[]
function Backlog.between(name, from, to, limit)
  local oldest = SortedSet.first(Indexes.ofSchedule('open', name))
  local run = oldest and Run.get(oldest)
  if run and not run.task then
    return run.attempts == 0 and Run.due(run) >= from and Run.due(run) <= to and { run.id } or {}
  end
  local ids = SortedSet.range(Backlog.ticks(name), from, to, limit or SortedSet.ALL)
  for _, id in ipairs(SortedSet.range(Backlog.extras(name), from, to, limit or SortedSet.ALL)) do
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
      runs[#runs + 1] = Run.listedIn(backlog, id, Backlog.holds)
    end
  end
  return runs
end

return Backlog
