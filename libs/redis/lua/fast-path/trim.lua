-- Makes room in the history of a job or a schedule, if the successes that must leave are those of plain runs.

local FastPath = require('fast-path.fast-path')
local Expiry = require('model.expiry')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Receipts = require('model.receipts')
local Run = require('model.run')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Writes = require('storage.writes')

local now, unpackRecord = Call.now, cmsgpack.unpack

local PLAIN_FIELDS, PLAIN_ENDING = { policy = true, trace = true, first = true, parent = true }, { result = true }

-- The caller removes the runs from the two indexes of their job or schedule.
---@param queue Queue
---@param job string
---@param ids string[]
---@return fun() apply, PlainTick[] ticks Those of the runs that are ticks.
return function(queue, job, ids)
  local records, endedAts, results, byParent, ticks = Writes.readMany('HMGET', Run.key, ids), {}, {}, {}, {}
  for index = 1, #ids do
    -- stylua: ignore
    local state, scheduledAt, ownQueue, ownJob, attempts, work, _, _, others,
      _, finishedAt, _, _, _, _, _, schedule = unpackRecord(records[index])
    assert(state == 'succeeded' and attempts == 1 and finishedAt < now and ownQueue == queue.name and ownJob == job)
    assert(work)
    if schedule then
      assert(Run.isTickId(ids[index]))
      ticks[#ticks + 1] = { id = ids[index], state = state, schedule = schedule, scheduledAt = scheduledAt + 0 }
    else
      endedAts[index] = finishedAt
    end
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

  local function apply()
    Bulk.send('HDEL', Run.key, ids)
    Bulk.send('ZREM', Indexes.all.succeeded, ids)
    Bulk.send('ZREM', Expiry.RUNS, ids)
    for parent, children in pairs(byParent) do
      Bulk.send('ZREM', Indexes.ofParent('succeeded', parent), children)
    end
    for index, endedAt in pairs(endedAts) do
      Receipts.leaveSuccess(ids[index], endedAt, results[index])
    end
    if ids[1] then
      Queues.noteMayBeEmpty(queue.name)
    end
  end
  return apply, ticks
end
