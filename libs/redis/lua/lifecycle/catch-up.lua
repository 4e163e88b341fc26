-- Drops the due ticks that a schedule's `catchUp` does not keep.

local Runs = require('lifecycle.runs')
local Backlog = require('model.backlog')
local Group = require('model.group')
local GroupLimits = require('model.group-limits')
local Indexes = require('model.indexes')
local Run = require('model.run')
local Task = require('model.task')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local CatchUp = {}

-- A group lists its tasks by priority, and an ordered one goes strictly by when each run fell due.
---@param run Run
---@param other Run
---@return boolean
local function maySwap(run, other)
  local group = run.group and Group.find(run.queue, run.group)
  return run.queue == other.queue
    and run.group == other.group
    and not (group and (run.priority ~= other.priority or GroupLimits.areOrdered(GroupLimits.of(group))))
end

-- Closes an unstarted run, and gives its place in the queue to a later one by swapping their tasks.
-- Without this, a queue that lags by more than the interval would only ever deliver dropped ticks.
---@param dropped Run
---@param successor Run
---@param state Outcome
---@param reason string
function CatchUp.dropFor(dropped, successor, state, reason)
  local task, other = Task.firstOf(dropped), Task.firstOf(successor)
  if task and other and not task.parked and maySwap(dropped, successor) then
    dropped.task, successor.task = successor.task, dropped.task
    task.run, other.run, successor.reason = successor.id, dropped.id, nil
    Task.save(task)
    Run.save(successor)
  end
  Runs.close(dropped, state, reason)
end

-- Looks only at the two ends of the backlog, as this is asked for every run that starts.
---@param name string
---@return boolean
local function keepsAll(name)
  -- The schedule lock needs this size too, so it costs no command.
  local backlog = SortedSet.mayExceed(Indexes.ofSchedule('open', name), 1) and Backlog.ticks(name)
  local count = backlog and SortedSet.count(backlog, Call.now)
  if not backlog or count <= 1 then
    return true
  end
  local oldest = Run.listedIn(backlog, SortedSet.upTo(backlog, Call.now, 1)[1], Backlog.holds)
  local newest = Run.listedIn(backlog, SortedSet.latest(backlog, Call.now, 1)[1], Backlog.holds)
  if not oldest or not newest then
    return false
  end
  return not Runs.missedStart(oldest) and count <= oldest.catchUpLimit and count - 1 <= newest.catchUpLimit
end

---@param name string
function CatchUp.apply(name)
  if keepsAll(name) then
    return
  end
  local backlog = Backlog.ticks(name)
  local due = SortedSet.upTo(backlog, Call.now, SortedSet.ALL)

  -- They may be a thousand, so only those that matter are read.
  ---@param position integer
  ---@return Run?
  local function runAt(position)
    return Run.listedIn(backlog, due[position], Backlog.holds)
  end

  -- Drops a tick if it is too late, or too many newer ones are due.
  ---@param position integer
  ---@return boolean
  local function drop(position)
    local run, successor = runAt(position), runAt(position + 1)
    if not run or not successor then
      return not run
    end
    local reason = Runs.missedStart(run) and 'StartingDeadlineExceeded'
      or #due - position >= run.catchUpLimit and 'Superseded'
    if reason then
      CatchUp.dropFor(run, successor, 'skipped', reason)
    end
    return reason ~= false
  end

  local first = 1
  while first < #due and drop(first) do
    first = first + 1
  end
  -- After an edit, the oldest ticks may keep more of their successors than the newest does.
  local kept = #due - first > 1 and (runAt(#due) or Values.NONE).catchUpLimit or #due
  while #due - first > kept and drop(#due - kept) do
    table.remove(due, #due - kept)
  end
end

return CatchUp
