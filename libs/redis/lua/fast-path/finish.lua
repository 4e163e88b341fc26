-- Records the successes of plain runs.

local PlainJobs = require('bullmq.plain-jobs')
local FastPath = require('fast-path.fast-path')
local Groups = require('fast-path.groups')
local planTrim = require('fast-path.trim')
local Child = require('model.child')
local Expiry = require('model.expiry')
local Indexes = require('model.indexes')
local Run = require('model.run')
local Stats = require('model.stats')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Script = require('storage.script')
local Values = require('storage.values')
local Writes = require('storage.writes')

local append, digits, now = FastPath.append, Values.digits, Call.now
local pack, unpackRecord = cmsgpack.pack, cmsgpack.unpack

local REPORT_FIELDS = { task = true, token = true, result = true }
local PLAIN_FIELDS = { policy = true, givenPolicy = true, trace = true, awaited = true, parent = true, slot = true }

---@class Successes Those of one job.
---@field ids string[]
---@field scheduledAts string[]
---@field durations number[]
---@field lateness number[]

---@param queue Queue
---@param job string
---@param successes Successes
---@return fun(): string[] # It gives the ids of the runs that have left history.
local function planHistory(queue, job, successes)
  assert(Writes.read('HEXISTS', Call.key('failing'), 'job:' .. job) == 0)
  local ids, byEnd = successes.ids, Indexes.ofJob('ended-succeeded', job)
  local trim = planTrim(queue, job, byEnd, #ids)
  return function()
    Bulk.send('ZREM', Indexes.all.open, ids)
    Bulk.send('ZREM', Indexes.ofJob('open', job), ids)
    Bulk.sendPairs('ZADD', Indexes.all.succeeded, successes.scheduledAts, ids)
    Bulk.sendPairs('ZADD', Indexes.ofJob('succeeded', job), successes.scheduledAts, ids)
    Bulk.sendPairs('ZADD', byEnd, digits(now), ids)
    Expiry.noteSuccess(byEnd)
    Stats.countSuccesses(job, successes.durations, successes.lateness)
    return trim()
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
  local queueName, ids, taskIds, seen = queue.name, {}, {}, {}
  for index = 1, #reports do
    local report = reports[index]
    FastPath.assertOnly(report, REPORT_FIELDS)
    assert(not seen[report.task])
    taskIds[index], ids[index], seen[report.task] = report.task, report.task:sub(#queueName + 2), true
  end

  local records, outcomes, names, groupedTaskIds = Writes.readMany('HMGET', Run.key, ids), {}, {}, {}
  local groupedIds, children, byParent, timesByParent = {}, {}, {}, {}
  ---@type table<string, Successes>
  local byJob = FastPath.byName(function()
    return { ids = {}, scheduledAts = {}, durations = {}, lateness = {} }
  end)
  for index = 1, #ids do
    local id, report = ids[index], reports[index]
    -- stylua: ignore
    local state, scheduledAt, ownQueue, job, attempts, work, group, sequence, others,
      startedAt, _, worker, _, _, token, _, schedule = unpackRecord(records[index])
    assert(state == 'running' and attempts == 1 and token == report.token and ownQueue == queueName and not schedule)
    if others then
      FastPath.assertOnly(others, PLAIN_FIELDS)
      if others.parent then
        append(byParent, others.parent, id)
        append(timesByParent, others.parent, digits(scheduledAt))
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
    records[index] = pack(
      'succeeded', scheduledAt, queueName, job, 1, assert(work), group, sequence, others,
      startedAt, now, worker, ms, nil, nil, nil
    )
    outcomes[index] = { id, job, queueName, 'succeeded', false, '1', digits(ms) }
    local place = #successes.ids + 1
    successes.ids[place], successes.scheduledAts[place] = id, digits(scheduledAt)
    successes.durations[place], successes.lateness[place] = ms, startedAt - scheduledAt
  end
  assert(PlainJobs.areActive(queue, ids))
  freeSlots(groups, names, groupedTaskIds)
  local histories = {}
  for job, successes in pairs(byJob) do
    histories[#histories + 1] = planHistory(queue, job, successes)
  end
  local complete = PlainJobs.planCompletion(queue, ids)

  return function()
    Bulk.sendPairs('HSET', Run.key, ids, records)
    Bulk.send('ZREM', Call.key('leases'), taskIds)
    Bulk.send('ZREM', Indexes.ofQueue(queueName), ids)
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
