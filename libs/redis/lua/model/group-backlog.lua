-- A group's backlog: each of its tasks that has no lease. A task's job stays delayed meanwhile, so
-- that BullMQ's list never decides when it starts.
--
-- The backlog is in parts, such as `new-0` and `started-parked`: by whether the run has started, and
-- then by its priority, or else that a gate has parked it. Each part is sorted by when its tasks fall
-- due. So the first task of a part speaks for all of them, and nothing is moved as time passes.

local Group = require('model.group')
local Run = require('model.run')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

local BACKLOGS = Call.key('backlog', '')

-- A member is this many digits of its run's `sequence`, and then its job's id.
local SEQUENCE_DIGITS = 12

---@class Part
---@field name string
---@field started boolean
---@field priority? integer Absent for parked tasks.

---@class Head The first task of a part.
---@field part Part
---@field member string
---@field at number

-- The part for unstarted runs that wait for an upstream, or for an older run that may. They hold up
-- no ordered group, as the upstream's run could be behind them in it.
local ASIDE = 'upstream-parked'

local GroupBacklog = {}

---@type table<string, Part>
local parts = {}

---@param name string
---@return Part
local function partNamed(name)
  local part = parts[name]
  if not part then
    part = { name = name, started = name:find('^started') ~= nil, priority = tonumber(name:match('%d+$') or '') }
    parts[name] = part
  end
  return part
end

---@param group Group
---@param part string
---@return string
function GroupBacklog.keyOf(group, part)
  return BACKLOGS .. part .. ':' .. group.id
end

---@param task Task
---@return string
function GroupBacklog.memberOf(task)
  return string.format('%012d', task.sequence) .. task.jobId
end

---@param group Group
---@param member string
---@return string taskId, string jobId
function GroupBacklog.idsOf(group, member)
  local jobId = member:sub(SEQUENCE_DIGITS + 1)
  return group.queue .. ':' .. jobId, jobId
end

---@param task Task
---@param run Run
---@return string
function GroupBacklog.partFor(task, run)
  local waitKey = run.upstreams and run.attempts == 0 and task.parked
  if waitKey and (waitKey == 'upstream:pending' or waitKey:find('^lock:')) then
    return ASIDE
  end
  return (run.attempts > 0 and 'started-' or 'new-') .. (task.parked and 'parked' or run.priority or '0')
end

---@param task Task Ready or parked.
---@param run Run
function GroupBacklog.add(task, run)
  local group, part, at = Group.edit(task.queue, task.group), GroupBacklog.partFor(task, run), task.readyAt
  -- A run that was parked on its way keeps its place.
  if not at or run.attempts == 0 and at <= now then
    at = Run.due(run)
  end
  if at > (group.dueBy or now) then
    group.dueBy = at
  end
  task.part, group.parts[part] = part, (group.parts[part] or 0) + 1
  SortedSet.add(GroupBacklog.keyOf(group, part), GroupBacklog.memberOf(task), at)
end

---@param group Group
---@param part string
---@param member string
function GroupBacklog.removeMember(group, part, member)
  local count = group.parts[part] or 0
  group.parts[part] = count > 1 and count - 1 or nil
  SortedSet.remove(GroupBacklog.keyOf(group, part), member)
end

---@param task Task One that has a `part`.
function GroupBacklog.remove(task)
  GroupBacklog.removeMember(Group.edit(task.queue, task.group), task.part, GroupBacklog.memberOf(task))
  task.part = nil
end

---@param group Group
---@return integer
function GroupBacklog.size(group)
  local size = 0
  for _, count in pairs(group.parts) do
    size = size + count
  end
  return size
end

-- How many of its tasks are due, and not parked.
---@param group Group
---@return integer
function GroupBacklog.countDue(group)
  local count = 0
  for name in pairs(group.parts) do
    count = count + (partNamed(name).priority and SortedSet.count(GroupBacklog.keyOf(group, name), now) or 0)
  end
  return count
end

-- How many of its runs have yet to fall due.
---@param group Group
---@return integer
function GroupBacklog.countScheduled(group)
  local count = 0
  for name, size in pairs(group.parts) do
    if not partNamed(name).started then
      count = count + math.max(size - SortedSet.count(GroupBacklog.keyOf(group, name), now), 0)
    end
  end
  return count
end

---@param group Group
---@param part Part
---@return Head?
local function headOf(group, part)
  local member, at = SortedSet.head(GroupBacklog.keyOf(group, part.name))
  return member and { part = part, member = member, at = at }
end

-- When the longest wait of its due tasks began.
---@param group Group
---@return number?
function GroupBacklog.waitingSince(group)
  local since
  for name in pairs(group.parts) do
    local head = headOf(group, partNamed(name))
    since = head and head.at <= (since or now) and head.at or since
  end
  return since
end

---@param a Part
---@param b Part
---@return boolean
local function isMoreUrgent(a, b)
  return a.priority < b.priority or a.priority == b.priority and a.started and not b.started
end

-- The most urgent task that is due, and when a more urgent one will be.
---@param group Group
---@return Head?, number?
function GroupBacklog.mostUrgent(group)
  local ready, nextAt = {}, nil
  for name in pairs(group.parts) do
    local part = partNamed(name)
    ready[#ready + 1] = part.priority and part
  end
  if ready[2] then
    table.sort(ready, isMoreUrgent)
  end
  for index = 1, #ready do
    local head = headOf(group, ready[index])
    if head and head.at <= now then
      return head, nextAt
    end
    nextAt = head and math.min(head.at, nextAt or head.at) or nextAt
  end
  return nil, nextAt
end

---@param a Head
---@param b Head
---@return boolean
local function isEarlier(a, b)
  if a.part.started ~= b.part.started then
    return a.part.started
  end
  return a.at < b.at or a.at == b.at and a.member < b.member
end

-- The task that is first in an ordered group, whether or not it can start: one whose run has
-- started, or else the first to fall due.
---@param group Group
---@return Head?
function GroupBacklog.earliest(group)
  local first
  for name in pairs(group.parts) do
    local head = name ~= ASIDE and headOf(group, partNamed(name))
    first = head and (not first or isEarlier(head, first)) and head or first
  end
  return first
end

return GroupBacklog
