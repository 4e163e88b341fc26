-- Starts the first attempts of plain runs.

local PlainJobs = require('bullmq.plain-jobs')
local FastPath = require('fast-path.fast-path')
local Groups = require('fast-path.groups')
local Run = require('model.run')
local Workers = require('model.workers')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now, read = Values.digits, Call.now, Writes.read
local pack, unpackRecord = cmsgpack.pack, cmsgpack.unpack

local PLAIN_FIELDS = { group = true, sequence = true, policy = true, trace = true, awaited = true }

-- Goes round the rotation, and takes the next member of a group's backlog for each start.
---@param groups PlainGroups
---@param slots integer
---@return string[] ids, PlainGroup[] served, table<PlainGroup, string[]> members
local function takeTurns(groups, slots)
  local front = read('ZRANGE', groups.rotation, '0', digits(slots - 1))
  Groups.load(groups, front)
  local served, counts, position = {}, {}, 1
  while #served < slots and groups.size > 0 do
    local group = front[position] and groups.byName[front[position]] or groups.joined[position - #front]
    assert(Groups.hasTurn(group))
    served[#served + 1], counts[group] = group, (counts[group] or 0) + 1
    position = Groups.serve(groups, group) and position + 1 or position
  end

  local ids, members = {}, {}
  for index = #served, 1, -1 do
    local group = served[index]
    local count = counts[group]
    members[group] = members[group] or read('ZRANGE', Groups.backlogOf(group), '0', digits(count - 1))
    ids[index], counts[group] = members[group][count]:sub(13), count - 1
  end
  return ids, served, members
end

-- Fills in the job's own policy, and gives the details of the grant; see lifecycle/grant.lua.
---@param others table The run's further fields.
---@param job string
---@param scheduledAt number
---@param worker Worker|false If it has a policy for the job.
---@return table?
local function begin(others, job, scheduledAt, worker)
  FastPath.assertOnly(others, PLAIN_FIELDS)
  if worker then
    others.givenPolicy = others.policy or Values.NONE
    others.policy = Workers.policyFor({ job = job, queue = '', policy = others.givenPolicy }, worker)
  end
  local details = others.group and { group = others.group }
  if others.policy or others.trace then
    FastPath.assertPlain(others.policy)
    details = { group = others.group, trace = others.trace, dueAt = others.trace and scheduledAt }
    details.isolated = others.policy and false
  end
  return details
end

-- The queue's waiting runs must be either all in groups, or none.
---@param queue Queue
---@param groups PlainGroups
---@param turn Turn
---@return fun(): table[] apply, boolean hasMore
return function(queue, groups, turn)
  local slots, worker, token, queueName = turn.slots, turn.worker, turn.token, queue.name
  local ids, served, members = PlainJobs.peek(queue, slots + 1), nil, nil
  local hasMore = ids[slots + 1] ~= nil
  assert(not (ids[1] and groups.size > 0))
  ids[slots + 1] = nil
  if groups.size > 0 and slots > 0 then
    ids, served, members = takeTurns(groups, slots)
    assert(PlainJobs.areDelayed(queue, ids))
  end

  local records, taskIds, grants, hasPolicy = Writes.readMany('HMGET', Run.key, ids), {}, {}, {}
  local prefix, workerId, leaseMs = queueName .. ':', worker.id, worker.leaseMs
  for index = 1, #ids do
    local id, group = ids[index], served and served[index]
    local state, scheduledAt, ownQueue, job, attempts, work, others, started, _, _, _, _, _, _, schedule =
      unpackRecord(records[index])
    assert(state == 'waiting' and attempts == 0 and scheduledAt <= now and ownQueue == queueName and work)
    assert(not (started or schedule) and (others and others.group) == (group and group.name))
    local taskId, details = prefix .. id, nil
    if hasPolicy[job] == nil then
      hasPolicy[job] = next(worker.can['job:' .. job]) ~= nil
    end
    if others or hasPolicy[job] then
      others = others or {}
      details = begin(others, job, scheduledAt, hasPolicy[job] and worker)
    end
    if group then
      group.running[taskId] = true
    end
    records[index] =
      pack('running', scheduledAt, queueName, job, 1, work, others, now, nil, workerId, nil, 1, token, leaseMs)
    taskIds[index], grants[index] = taskId, { taskId, id, digits(scheduledAt), work, details }
  end

  return function()
    Bulk.sendPairs('HSET', Run.key, ids, records)
    Bulk.sendPairs('ZADD', Call.key('leases'), digits(now + leaseMs), taskIds)
    for group, own in pairs(members or Values.NONE) do
      Bulk.send('ZREM', Groups.backlogOf(group), own)
    end
    PlainJobs.activate(queue, ids, served ~= nil)
    return grants
  end,
    hasMore or groups.size > 0
end
