-- One job of a queue from which jobs are moved.

local Call = require('storage.call')
local Writes = require('storage.writes')

-- Twice the largest payload, as other languages' clients write JSON with spaces and escapes.
local MAX_DATA_BYTES = 2 * 1024 * 1024

-- BullMQ's default for the length of a queue's stream of events.
local MAX_EVENTS = '10000'

-- stylua: ignore
local FIELDS = {
  'name', 'opts', 'timestamp', 'priority', 'atm', 'attemptsMade', 'rjk', 'parentKey', 'deid', 'defa', 'finishedOn',
}

---@class SourceJob See SourceJob in scripts/source.ts. It has those of FIELDS that the job has.
---@field id string
---@field data? string
---@field deid? string
---@field tooLarge? true
---@field hasChildren? true
---@field hasFollowUp? true
---@field bytes integer
---@field digest string Changes with anything else here.

local SourceJob = {}

---@param id string
---@return SourceJob
function SourceJob.read(id)
  local key = Call.prefix .. id
  local values = Writes.read('HMGET', key, unpack(FIELDS))
  local job = { id = id }
  for index, field in ipairs(FIELDS) do
    job[field], values[index] = values[index] or nil, values[index] or ''
  end
  job.tooLarge = Writes.read('HSTRLEN', key, 'data') > MAX_DATA_BYTES or nil
  job.data = not job.tooLarge and Writes.read('HGET', key, 'data') or nil
  local links =
    redis.call('EXISTS', key .. ':dependencies', key .. ':processed', key .. ':failed', key .. ':unsuccessful')
  job.hasChildren = links > 0 or nil
  job.hasFollowUp = job.deid and redis.call('EXISTS', Call.key('dn', job.deid)) == 1 or nil
  local all = table.concat({ table.concat(values, '\0'), links, tostring(job.hasFollowUp), job.data }, '\0')
  job.bytes, job.digest = #all, redis.sha1hex(all)
  return job
end

-- Deletes its keys and tells listeners, as BullMQ's own removal does.
---@param job SourceJob
---@param state string
---@param maxEvents? string
function SourceJob.delete(job, state, maxEvents)
  local key, events = Call.prefix .. job.id, Call.prefix .. 'events'
  Writes.add({ 'DEL', key, key .. ':logs' })
  if job.deid and Writes.read('GET', Call.key('de', job.deid)) == job.id then
    Writes.add({ 'DEL', Call.key('de', job.deid) })
  end
  if Writes.holds(events, 'stream') then
    local most = maxEvents and maxEvents:match('^%d%d?%d?%d?%d?%d?%d?%d?%d?$') or MAX_EVENTS
    Writes.add({ 'XADD', events, 'MAXLEN', '~', most, '*', 'event', 'removed', 'jobId', job.id, 'prev', state })
  end
end

return SourceJob
