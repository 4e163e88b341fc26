-- Unless its `concurrencyPolicy` is Allow, a run waits for the started and the older runs of its
-- schedule. The lock is the set of the tasks of started runs. A task holds it through its back-offs,
-- and leaves when its run is closed and its lease is over.
--
-- A tick's task is implied only while the tick is alone: its schedule has no other open run, and
-- nothing in the lock. It has nobody to wait for or to keep out, so this gate leaves it be.

local Holders = require('gates.holders')
local Backlog = require('model.backlog')
local Indexes = require('model.indexes')
local Run = require('model.run')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local LOCKS = Call.key('active', '')

---@class ScheduleLock: Gate
local ScheduleLock = { name = 'lock' }

---@param name string
---@return string
function ScheduleLock.keyOf(name)
  return LOCKS .. name
end

---@param a Run
---@param b Run
---@return boolean
local function needSameWorkers(a, b)
  return a.queue == b.queue and a.job == b.job and a.kind == b.kind
end

-- Whether `other` is left from an earlier definition, and no live worker can take it.
---@param other Run
---@param run Run
---@return boolean
local function isStranded(other, run)
  return Workers.refusalOfAll(other) ~= nil and not (needSameWorkers(other, run) and Workers.refusalOfAll(run))
end

-- An older run holds this one back only if the same workers can take both. Otherwise one left
-- from before an edit, for a job or queue that nobody serves now, would block the schedule for ever.
-- A trigger waits for no upstream, and so for no tick that does, or is behind one that may.
---@param run Run
---@return Run?
local function runAhead(run)
  if run.attempts == 0 and SortedSet.mayExceed(Indexes.ofOwner('open', run), 1) then
    for _, ahead in ipairs(Backlog.before(run, 1)) do
      local passes = ahead.upstreams
        and not run.upstreams
        and (Run.awaitsUpstream(ahead) or ahead.reason == 'AlreadyActive')
      if not passes and needSameWorkers(ahead, run) and not isStranded(ahead, run) then
        return ahead
      end
    end
  end
end

-- The tasks of other runs that hold the lock. A stranded one is put out of it, and must wait its
-- turn if a worker for it comes back. One that has not started is there only through damage.
---@param run Run
---@return Task[]
function ScheduleLock.holdersAgainst(run)
  local lock, tasks = LOCKS .. run.schedule, {}
  for _, task in ipairs(Holders.others(lock, run)) do
    local holder = not task.lease and Transitions.runOf(task)
    if task.deleted or holder and (holder.attempts == 0 or holder.running == 0 and isStranded(holder, run)) then
      Set.remove(lock, task.id)
    else
      tasks[#tasks + 1] = task
    end
  end
  return tasks
end

---@param run Run
---@return boolean
local function applies(run)
  return run.schedule ~= nil and run.concurrencyPolicy ~= 'Allow'
end

function ScheduleLock.check(run, task)
  if
    applies(run)
    and not task.implied
    and not (run.attempts > 0 and Set.has(LOCKS .. run.schedule, task.id))
    and (runAhead(run) or ScheduleLock.holdersAgainst(run)[1])
  then
    return 'lock:' .. run.schedule, 'AlreadyActive'
  end
end

function ScheduleLock.hold(_, task)
  if task.schedule and not task.implied then
    Set.add(LOCKS .. task.schedule, task.id)
  end
end

-- To be called before a run of the schedule is opened. A tick that was alone is so no longer.
---@param name string
---@return boolean # Whether the new run is alone.
function ScheduleLock.makeWay(name)
  local open = Indexes.ofSchedule('open', name)
  local ids = SortedSet.mayExceed(open, 0) and SortedSet.upTo(open, math.huge, 2) or Values.NONE
  local only = #ids == 1 and Run.get(ids[1])
  local task = only and Task.firstOf(only)
  if task and task.implied then
    Task.save(task)
  end
  if only and task and task.lease then
    ScheduleLock.hold(only, task)
  end
  return not ids[1] and not Set.members(LOCKS .. name)[1]
end

function ScheduleLock.release(task)
  local name = task.schedule
  if not name or task.implied then
    return
  elseif task.deleted then
    Set.remove(LOCKS .. name, task.id)
  end
  local first = Transitions.parkedUnder('lock:' .. name, 1)[1]
  if first and not Set.members(LOCKS .. name)[1] then
    Transitions.makeReady(first, Call.now)
  end
end

function ScheduleLock.review(run, task)
  return not ScheduleLock.check(run, task), 'AlreadyActive'
end

function ScheduleLock.blockers(run)
  local ids = applies(run) and Holders.runIds(Holders.others(LOCKS .. run.schedule, run)) or {}
  local ahead = applies(run) and not ids[1] and runAhead(run)
  return ahead and { ahead.id } or ids
end

return ScheduleLock
