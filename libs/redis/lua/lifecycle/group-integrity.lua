-- Makes a group's record agree with its tasks and their leases, and its entries with its record.

local Finished = require('bullmq.finished')
local Queue = require('bullmq.queue')
local Group = require('model.group')
local GroupBacklog = require('model.group-backlog')
local Queues = require('model.queues')
local Rotation = require('model.rotation')
local Task = require('model.task')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Entries = require('storage.entries')
local SortedSet = require('storage.sorted-set')

local GroupIntegrity = {}

-- The task that a part of a backlog lists. An entry for a task that is not there is dropped.
---@param group Group
---@param part string
---@param member string
---@return Task?
function GroupIntegrity.listed(group, part, member)
  local id, jobId = GroupBacklog.idsOf(group, member)
  local task = Task.get(id)
  local isOwn = task
    and task.group == group.name
    and task.part == part
    and tonumber(member:sub(1, -#jobId - 1)) == task.sequence
  if task and isOwn and not task.lease then
    return task
  elseif task and isOwn then
    task.part = nil
    Task.save(task)
  elseif not task and jobId ~= '' then
    -- No worker would ever come to it.
    Finished.remove(Queue.get(group.queue), jobId)
  end
  Damage.note('stray', GroupBacklog.keyOf(group, part), member)
  GroupBacklog.removeMember(Group.edit(group.queue, group.name), part, member)
end

---@param group Group
---@param part string
local function recount(group, part)
  local count = SortedSet.count(GroupBacklog.keyOf(group, part))
  if count ~= (group.parts[part] or 0) then
    Damage.note('inconsistent', Group.key, group.id)
    Group.edit(group.queue, group.name).parts[part] = count > 0 and count or nil
  end
end

-- Checks that a task is in its group's backlog if it has no lease.
---@param task Task
---@param run Run
function GroupIntegrity.checkTask(task, run)
  local group = Group.find(task.queue, task.group) or Group.edit(task.queue, task.group)
  local member = GroupBacklog.memberOf(task)
  if task.part == GroupBacklog.partFor(task, run) and SortedSet.score(GroupBacklog.keyOf(group, task.part), member) then
    return not group.parts[task.part] and recount(group, task.part) or nil
  end
  Damage.note('unlisted', Group.key, group.id)
  if task.part then
    GroupBacklog.remove(task)
  end
  GroupBacklog.add(task, run)
  recount(group, task.part)
  if not task.implied then
    Task.save(task)
  end
end

-- Checks a group, and has its turn decided anew.
---@param queue string
---@param name string
function GroupIntegrity.check(queue, name)
  local group = Group.edit(queue, name)
  for id in pairs(group.running) do
    local task = Task.get(id)
    if not (task and task.lease and task.group == name) then
      Damage.note('inconsistent', Group.key, group.id)
      group.running[id] = nil
    end
  end
  for part in pairs(group.parts) do
    -- An ordered group would wait for ever behind a parked task that is lost.
    local member = SortedSet.head(GroupBacklog.keyOf(group, part))
    if member and part:find('parked', 1, true) then
      GroupIntegrity.listed(group, part, member)
    end
    recount(group, part)
  end
  if group.turn then
    Entries.ensure(Rotation.keyOf(queue, group.turn), name, 0, true)
    Entries.ensure(Rotation.prioritiesOf(queue), tostring(group.turn), group.turn)
  end
  if group.wakeAt then
    Entries.ensure(Rotation.timersOf(queue), name, group.wakeAt)
  end
  if group.size then
    Entries.ensure(Queues.groupsOf(queue), name, group.size)
  end
  if group.paused then
    Entries.ensure(Rotation.pausesOf(queue), name, Call.now, true)
  end
  if group.expiresAt then
    Entries.ensure(Rotation.EXPIRY, group.id, group.expiresAt)
  end
end

-- The same for a field of the hash of groups, which may be no group's id.
---@param id string
function GroupIntegrity.checkRecord(id)
  if Group.get(id) then
    GroupIntegrity.check(Group.split(id))
  end
end

return GroupIntegrity
