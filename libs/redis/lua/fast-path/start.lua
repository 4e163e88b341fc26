-- Starts the first attempts of plain runs.

local PlainJobs = require('bullmq.plain-jobs')
local FastPath = require('fast-path.fast-path')
local Groups = require('fast-path.groups')
local Ticks = require('fast-path.ticks')
local Run = require('model.run')
local TaskId = require('model.task-id')
local Workers = require('model.workers')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now, read = Values.digits, Call.now, Writes.read
local pack, unpackRecord = cmsgpack.pack, cmsgpack.unpack

local PLAIN_FIELDS = { policy = true, trace = true, awaited = true, parent = true, slot = true }

-- Goes round the rotation, and takes the next member of a group's backlog for each start.
---@param groups PlainGroups
---@param slots integer
---@return string[] jobIds, PlainGroup[] served, CommandAt removalAt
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

  local ids, backlogs, members, pages = {}, {}, {}, {}
  for index = #served, 1, -1 do
    local group = served[index]
    local backlog, count = groups.backlogs .. group.name, counts[group]
    local page = pages[group] or read('ZRANGE', backlog, '0', digits(count - 1))
    ids[index], backlogs[index], members[index] = page[count]:sub(13), backlog, page[count]
    pages[group], counts[group] = count > 1 and page or nil, count - 1
  end
  return ids, served, function(index)
    return 'ZREM', backlogs[index], members[index]
  end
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
  if others.policy or others.trace or others.parent then
    FastPath.assertPlain(others.policy)
    local dueAt, isolated = others.trace and scheduledAt, others.policy and false
    return { trace = others.trace, dueAt = dueAt, isolated = isolated, parent = others.parent }
  end
end

-- The queue's waiting runs must be either all in groups, or none.
---@param queue Queue
---@param groups PlainGroups
---@param turn Turn
---@return fun(): table[] apply, boolean hasMore
return function(queue, groups, turn)
  local slots, worker, token, queueName = turn.slots, turn.worker, turn.token, queue.name
  local jobIds, served, removalAt = PlainJobs.peek(queue, slots + 1), nil, nil
  local hasMore = jobIds[slots + 1] ~= nil
  assert(not (jobIds[1] and groups.size > 0))
  jobIds[slots + 1] = nil
  if groups.size > 0 and slots > 0 then
    jobIds, served, removalAt = takeTurns(groups, slots)
    assert(PlainJobs.areDelayed(queue, jobIds))
  end
  local ids = {}
  for index = 1, #jobIds do
    ids[index] = TaskId.runIdOf(jobIds[index])
  end

  local records, taskIds, grants, hasPolicy, ticks = Writes.readMany('HMGET', Run.key, ids), {}, {}, {}, {}
  local prefix, workerId, leaseMs = queueName .. ':', worker.id, worker.leaseMs
  for index = 1, #ids do
    local id, jobId = ids[index], jobIds[index]
    -- stylua: ignore
    local state, scheduledAt, ownQueue, job, attempts, work, group, sequence, others,
      started, _, _, _, _, _, _,
      schedule, concurrencyPolicy, previous, catchUpLimit = unpackRecord(records[index])
    assert(state == 'waiting' and attempts == 0 and scheduledAt <= now and ownQueue == queueName and work)
    assert(not started and group == (served and served[index].name))
    local taskId, details = prefix .. jobId, nil
    if hasPolicy[job] == nil then
      hasPolicy[job] = next(worker.can['job:' .. job]) ~= nil
    end
    if others or hasPolicy[job] then
      others = others or {}
      details = begin(others, job, scheduledAt, hasPolicy[job] and worker)
    end
    if served then
      served[index].running[taskId] = true
    end
    -- stylua: ignore
    if schedule then
      records[index] = pack(
        'running', scheduledAt, queueName, job, 1, work, group, sequence, others,
        now, nil, workerId, nil, 1, token, leaseMs, schedule, concurrencyPolicy, previous, catchUpLimit
      )
      details = details or {}
      ticks[#ticks + 1] = {
        id = id, jobId = jobId, schedule = schedule, scheduledAt = scheduledAt, catchUpLimit = catchUpLimit,
        details = details,
      }
    else
      assert(id == jobId)
      records[index] = pack(
        'running', scheduledAt, queueName, job, 1, work, group, sequence, others,
        now, nil, workerId, nil, 1, token, leaseMs
      )
    end
    taskIds[index], grants[index] = taskId, { taskId, id, digits(scheduledAt), work, group or false, details }
  end
  local startTicks = ticks[1] and Ticks.planStart(ticks)

  return function()
    if startTicks then
      startTicks()
    end
    Bulk.sendPairs('HSET', Run.key, ids, records)
    Bulk.sendPairs('ZADD', Call.key('leases'), digits(now + leaseMs), taskIds)
    if removalAt then
      Writes.addEach(#ids, removalAt)
    end
    PlainJobs.activate(queue, jobIds, served ~= nil)
    return grants
  end,
    hasMore or groups.size > 0
end
