-- Records the successes of plain runs.

local constants = require('constants')
local PlainJobs = require('bullmq.plain-jobs')
local FastPath = require('fast-path.fast-path')
local Groups = require('fast-path.groups')
local Ticks = require('fast-path.ticks')
local planTrim = require('fast-path.trim')
local Child = require('model.child')
local Expiry = require('model.expiry')
local Incidents = require('model.incidents')
local Indexes = require('model.indexes')
local Run = require('model.run')
local Stats = require('model.stats')
local TaskId = require('model.task-id')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Script = require('storage.script')
local Values = require('storage.values')
local Writes = require('storage.writes')

local append, digits, now = FastPath.append, Values.digits, Call.now
local pack, unpackRecord = cmsgpack.pack, cmsgpack.unpack

local LIMIT = constants.DEFAULTS.history.job.succeeded
local REPORT_FIELDS = { task = true, token = true, result = true }
local PLAIN_FIELDS = { policy = true, givenPolicy = true, trace = true, awaited = true, parent = true, slot = true }

---@class PlainSuccesses Those of one job.
---@field ids string[] Of its enqueued runs.
---@field scheduledAts string[] For each of those.
---@field ticks PlainTick[]
---@field durations number[] Of both kinds.
---@field lateness number[]

-- Enters a job's enqueued runs in its history.
---@param queue Queue
---@param job string
---@param successes PlainSuccesses
---@return fun(): string[] # It gives the ids of the BullMQ jobs whose runs have left history.
local function planHistory(queue, job, successes)
  assert(not Incidents.anyAmong({ { job = job } }))
  local ids, byTime, byEnd = successes.ids, Indexes.ofJob('succeeded', job), Indexes.ofJob('ended-succeeded', job)
  local old = Bulk.surplus(byEnd, #ids, LIMIT)
  local trim, ticks = planTrim(queue, job, old)
  assert(not ticks[1])
  return function()
    Bulk.send('ZREM', Indexes.ofJob('open', job), ids)
    Bulk.sendPairs('ZADD', byTime, successes.scheduledAts, ids)
    Bulk.sendPairs('ZADD', byEnd, digits(now), ids)
    Expiry.noteSuccess(byEnd)
    trim()
    Bulk.send('ZREM', byTime, old)
    Bulk.send('ZREM', byEnd, old)
    return old
  end
end

---@param groups PlainGroups
---@param names string[]
---@param taskIds string[]
local function freeSlots(groups, names, taskIds)
  Groups.load(groups, names)
  for index = 1, #names do
    local group, taskId = groups.byName[names[index]], taskIds[index]
    assert(group.running[taskId])
    group.running[taskId], group.free = nil, group.free + 1
  end
  for index = 1, #names do
    Groups.place(groups, groups.byName[names[index]])
  end
end

---@param queue Queue
---@param groups PlainGroups
---@param reports TaskReport[]
---@return fun()
return function(queue, groups, reports)
  local queueName, ids, jobIds, taskIds, seen = queue.name, {}, {}, {}, {}
  for index = 1, #reports do
    local report = reports[index]
    FastPath.assertOnly(report, REPORT_FIELDS)
    assert(not seen[report.task])
    local jobId = report.task:sub(#queueName + 2)
    taskIds[index], jobIds[index], ids[index], seen[report.task] = report.task, jobId, TaskId.runIdOf(jobId), true
  end

  local records, outcomes, names, groupedTaskIds = Writes.readMany('HMGET', Run.key, ids), {}, {}, {}
  local scheduledAts, groupedIds, children, byParent, timesByParent = {}, {}, {}, {}, {}
  ---@type table<string, PlainSuccesses>
  local byJob = FastPath.byName(function()
    return { ids = {}, scheduledAts = {}, durations = {}, lateness = {}, ticks = {} }
  end)
  for index = 1, #ids do
    local id, report = ids[index], reports[index]
    -- stylua: ignore
    local state, scheduledAt, ownQueue, job, attempts, work, group, sequence, others,
      startedAt, _, worker, _, _, token, _,
      schedule, concurrencyPolicy, previous, catchUpLimit = unpackRecord(records[index])
    assert(state == 'running' and attempts == 1 and token == report.token and ownQueue == queueName and work)
    scheduledAts[index] = digits(scheduledAt)
    if others then
      FastPath.assertOnly(others, PLAIN_FIELDS)
      if others.parent then
        append(byParent, others.parent, id)
        append(timesByParent, others.parent, scheduledAts[index])
      end
      if others.slot then
        children[#children + 1] =
          { assert(others.parent), others.slot, id, { state = 'succeeded', result = report.result } }
        others.slot = nil
      end
      if others.policy then
        FastPath.assertPlain(others.policy)
        local given = others.givenPolicy or others.policy
        others.policy, others.givenPolicy = next(given) and given, nil
        others = next(others) and others
      end
    end
    if group then
      local place = #names + 1
      names[place], groupedTaskIds[place], groupedIds[place] = group, report.task, id
    end
    if report.result then
      others = others or {}
      others.first = { result = report.result }
    end
    local ms, successes = now - startedAt, byJob[job]
    -- stylua: ignore
    if schedule then
      records[index] = pack(
        'succeeded', scheduledAt, queueName, job, 1, work, group, sequence, others,
        startedAt, now, worker, ms, nil, nil, nil, schedule, concurrencyPolicy, nil, nil
      )
      successes.ticks[#successes.ticks + 1] = {
        id = id, jobId = jobIds[index], state = 'succeeded', schedule = schedule, scheduledAt = scheduledAt,
        previous = previous, catchUpLimit = catchUpLimit,
      }
    else
      assert(id == jobIds[index])
      records[index] = pack(
        'succeeded', scheduledAt, queueName, job, 1, work, group, sequence, others,
        startedAt, now, worker, ms, nil, nil, nil
      )
      local place = #successes.ids + 1
      successes.ids[place], successes.scheduledAts[place] = id, scheduledAts[index]
    end
    outcomes[index] = { id, job, queueName, 'succeeded', false, '1', digits(ms) }
    local place = #successes.durations + 1
    successes.durations[place], successes.lateness[place] = ms, startedAt - scheduledAt
  end
  assert(PlainJobs.areActive(queue, jobIds))
  freeSlots(groups, names, groupedTaskIds)
  local histories = {}
  for job, successes in pairs(byJob) do
    histories[#histories + 1] = successes.ids[1] and planHistory(queue, job, successes)
    histories[#histories + 1] = successes.ticks[1] and Ticks.planHistory(queue, job, successes.ticks)
  end
  local complete = PlainJobs.planCompletion(queue, jobIds, ids)

  return function()
    Bulk.sendPairs('HSET', Run.key, ids, records)
    Bulk.send('ZREM', Call.key('leases'), taskIds)
    Bulk.send('ZREM', Indexes.all.open, ids)
    Bulk.send('ZREM', Indexes.ofQueue(queueName), ids)
    Bulk.sendPairs('ZADD', Indexes.all.succeeded, scheduledAts, ids)
    for job, successes in pairs(byJob) do
      Stats.countSuccesses(job, successes.durations, successes.lateness)
    end
    Writes.addEach(#names, function(index)
      return 'ZREM', Indexes.ofGroup(names[index]), groupedIds[index]
    end)
    for parent, ofParent in pairs(byParent) do
      Bulk.send('ZREM', Indexes.ofParent('open', parent), ofParent)
      Bulk.sendPairs('ZADD', Indexes.ofParent('succeeded', parent), timesByParent[parent], ofParent)
    end
    local trimmed = {}
    for index, record in ipairs(histories) do
      trimmed[index] = record()
    end
    complete(trimmed)
    for index = 1, #children do
      Child.report(unpack(children[index]))
    end
    for index = 1, #outcomes do
      Script.outcomes[index] = outcomes[index]
    end
  end
end
