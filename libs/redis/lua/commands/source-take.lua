-- Takes a batch of jobs out of a BullMQ queue, and holds their runs in one key that BullMQ does not know.
-- A job that has gone or changed since it was read is passed over. src/bullmq/source/delivery.ts has
-- the whole protocol.
--
--   out  the batch that is held now, if any. While an earlier one is, nothing is taken

local Source = require('bullmq.source')
local SourceJob = require('bullmq.source-job')
local Hash = require('storage.hash')
local Writes = require('storage.writes')

-- In `meta`, so that it goes when the queue is obliterated.
local SOURCE_ID = 'cronledger'

---@class TakeRequest
---@field id string The new batch's.
---@field ledger string
---@field state SourceState
---@field after? SourceCursor
---@field count integer
---@field jobs table<string, { digest: string, score?: string, run: string }> By id. The run is JSON.

---@param heldKey string
---@param take TakeRequest
---@return table?
local function takeBatch(heldKey, take)
  local entries, jobs, runs = {}, {}, {}
  for _, entry in ipairs(Source.entries(take)) do
    local wanted = take.jobs[entry.id]
    local job = wanted and wanted.score == entry.score and SourceJob.read(entry.id)
    if job and job.digest == wanted.digest then
      entries[#entries + 1], jobs[#jobs + 1], runs[#runs + 1] = entry, job, wanted.run
      take.jobs[entry.id] = nil
    end
  end
  if not jobs[1] then
    return nil
  end
  local source = Hash.get(Source.META, SOURCE_ID) or take.id
  local batch = { id = take.id, source = source, ledger = take.ledger, runs = '[' .. table.concat(runs, ',') .. ']' }
  assert(not Writes.ofWrongType[heldKey] and not Writes.ofWrongType[Source.META], 'WRONGTYPE this is no BullMQ queue')

  Writes.needMemory()
  Writes.add({ 'HSET', heldKey, 'id', batch.id, 'source', source, 'ledger', batch.ledger, 'runs', batch.runs })
  Hash.set(heldKey, 'count', tostring(#runs))
  Hash.set(Source.META, SOURCE_ID, source)
  Source.unlist(take.state, entries, heldKey .. take.id)
  local maxEvents = Hash.get(Source.META, 'opts.maxLenEvents')
  for _, job in ipairs(jobs) do
    SourceJob.delete(job, take.state, maxEvents)
  end
  return batch
end

---@param input { heldKey: string, take?: TakeRequest }
return Source.run(function(input)
  local held = Hash.all(input.heldKey)
  return held.id and held or input.take and takeBatch(input.heldKey, input.take)
end)
