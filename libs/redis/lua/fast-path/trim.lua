-- Makes room in a job's history, if the successes that must leave are those of plain runs.

local constants = require('constants')
local FastPath = require('fast-path.fast-path')
local Expiry = require('model.expiry')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Receipts = require('model.receipts')
local Run = require('model.run')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local now, unpackRecord = Call.now, cmsgpack.unpack

local LIMIT = constants.DEFAULTS.history.job.succeeded
local PLAIN_FIELDS, PLAIN_ENDING = { policy = true, trace = true, first = true, parent = true }, { result = true }

---@param queue Queue
---@param job string
---@param byEnd string
---@param added integer How many successes this call adds.
---@return fun(): string[] # It gives the ids of the runs that have left.
return function(queue, job, byEnd, added)
  local surplus = math.max(Writes.read('ZCARD', byEnd) + added - LIMIT, 0)
  local ids = surplus > 0 and Writes.read('ZRANGE', byEnd, '0', Values.digits(surplus - 1)) or {}
  assert(#ids == surplus and surplus <= added)
  local records, endedAts, results, byParent = Writes.readMany('HMGET', Run.key, ids), {}, {}, {}
  for index = 1, surplus do
    local state, _, ownQueue, ownJob, attempts, work, _, _, others, _, finishedAt = unpackRecord(records[index])
    assert(state == 'succeeded' and attempts == 1 and finishedAt < now and ownQueue == queue.name and ownJob == job)
    assert(work)
    endedAts[index] = finishedAt
    if others then
      FastPath.assertOnly(others, PLAIN_FIELDS)
      if others.parent then
        FastPath.append(byParent, others.parent, ids[index])
      end
      if others.first then
        FastPath.assertOnly(others.first, PLAIN_ENDING)
        results[index] = others.first.result
      end
    end
  end

  return function()
    Bulk.send('HDEL', Run.key, ids)
    for _, key in ipairs({ Indexes.all.succeeded, Indexes.ofJob('succeeded', job), byEnd, Expiry.RUNS }) do
      Bulk.send('ZREM', key, ids)
    end
    for parent, children in pairs(byParent) do
      Bulk.send('ZREM', Indexes.ofParent('succeeded', parent), children)
    end
    for index = 1, surplus do
      Receipts.leaveSuccess(ids[index], endedAts[index], results[index])
    end
    if surplus > 0 then
      Queues.noteMayBeEmpty(queue.name)
    end
    return ids
  end
end
