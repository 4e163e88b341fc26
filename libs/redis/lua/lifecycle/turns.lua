-- Offers a worker the runs of a queue's groups in turn. In its turn, a group is offered as many runs
-- as its weight. The runs with no group stay in BullMQ's list, and have one turn between them.

local Jobs = require('bullmq.jobs')
local Admission = require('lifecycle.admission')
local GroupIntegrity = require('lifecycle.group-integrity')
local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local GroupLimits = require('model.group-limits')
local Rotation = require('model.rotation')
local Transitions = require('model.transitions')
local SortedSet = require('storage.sorted-set')

local UNGROUPED = Rotation.UNGROUPED

local Turns = {}

-- Reads the groups, the next task of each and the states of their jobs, with one command for each kind.
---@param queue Queue
---@param names string[]
local function prefetch(queue, names)
  local ids, taskIds, jobIds = {}, {}, {}
  for index = 1, #names do
    ids[index] = queue.name .. ':' .. names[index]
  end
  Group.prefetch(ids)
  for index = 1, #names do
    local group = Group.find(queue.name, names[index])
    local head = group and GroupLimits.next(group)
    if group and head then
      taskIds[#taskIds + 1], jobIds[#jobIds + 1] = GroupBacklog.idsOf(group, head.member)
    end
  end
  Admission.prefetch(taskIds)
  Jobs.findDelayed(queue, jobIds)
end

---@param dispatch Dispatch
---@param priority integer
---@return 'back'|'out'
local function serveUngrouped(dispatch, priority)
  local queue = dispatch.queue
  if Jobs.nextPriority(queue) ~= priority then
    Rotation.leave(queue.name, priority, UNGROUPED)
    return 'out'
  end
  Admission.admitJobs(dispatch, Jobs.peek(queue, 1))
  Rotation.join(queue.name, priority, UNGROUPED)
  return 'back'
end

-- Offers one run, and says where in the rotation that leaves the group.
---@param dispatch Dispatch
---@param priority integer
---@param name string
---@return 'front'|'back'|'out'
local function serveGroup(dispatch, priority, name)
  local queue = dispatch.queue
  local group = Group.edit(queue.name, name)
  if group.turn ~= priority then
    Rotation.leave(queue.name, priority, name)
    return 'out'
  end
  local head = GroupLimits.next(group)
  local task = head and head.part.priority == priority and GroupIntegrity.listed(group, head.part.name, head.member)
  if task then
    if Jobs.stateOf(queue, task.jobId) ~= 'delayed' then
      Transitions.placeJob(task)
    end
    Admission.admit(dispatch, task)
  end
  local taken = (group.taken or 0) + 1
  if taken < (GroupLimits.of(group).weight or 1) then
    group.taken = taken
  else
    Rotation.endTurn(group)
  end
  Rotation.update()
  return group.turn ~= priority and 'out' or group.taken and 'front' or 'back'
end

-- Takes up to `wanted` steps through one priority's rotation. Each offers at most one run.
---@param dispatch Dispatch
---@param priority integer
---@param wanted integer
---@return integer # How many it took, which is at least one.
function Turns.take(dispatch, priority, wanted)
  local queue = dispatch.queue
  local rotation = Rotation.keyOf(queue.name, priority)
  if Jobs.nextPriority(queue) == priority and not SortedSet.score(rotation, UNGROUPED) then
    Rotation.join(queue.name, priority, UNGROUPED)
  end
  local names = SortedSet.upTo(rotation, math.huge, wanted)
  if not names[1] then
    Rotation.dropIfEmpty(queue.name, priority)
  end
  prefetch(queue, names)

  -- Those that go to the back are reached only if `names` was the whole rotation.
  local steps, position = 0, 1
  while steps < wanted and names[position] do
    local name = names[position]
    local place = name == UNGROUPED and serveUngrouped(dispatch, priority) or serveGroup(dispatch, priority, name)
    if place == 'back' then
      names[#names + 1] = name
    end
    steps, position = steps + 1, place == 'front' and position or position + 1
  end
  return math.max(steps, 1)
end

return Turns
