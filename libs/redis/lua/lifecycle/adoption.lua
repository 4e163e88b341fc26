-- Makes runs of the jobs that someone else has added. Such a job can only ever reach a handler.

local Foreign = require('bullmq.foreign')
local Runs = require('lifecycle.runs')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Task = require('model.task')
local TaskId = require('model.task-id')
local Call = require('storage.call')

-- `run_` and the partition's two digits, which every id that is not a tick's begins with.
local ID_PREFIX_LENGTH = 6

-- BullMQ sets an exponential back-off no limit, but its delayed jobs need one to be sorted.
local LONGEST_BACKOFF_SECONDS = 365 * 24 * 3600

local Adoption = {}

-- Whether a job's id is that of one of our runs, which must not run again for being added again.
---@param jobId string
---@param sample string
---@return boolean
local function posesAsRun(jobId, sample)
  local runId = TaskId.runIdOf(jobId)
  local schedule = runId:match('^(.+)%-%d%d%d%d%d%d%d%d%d%d$')
  return (runId:match('^run_%x+$') and #runId == #sample or schedule and Schedule.get(schedule) or Run.get(runId))
    ~= nil
end

-- What a job's own options give, ahead of its handler's.
---@param job ForeignJob
---@return Policy
local function policyOf(job)
  local retries = Foreign.retriesOf(job)
  local seconds = retries.delayMs and retries.delayMs / 1000
  return {
    backoffLimit = retries.attempts and retries.attempts - 1,
    backoff = seconds and {
      seconds = seconds,
      maxSeconds = retries.doubles and LONGEST_BACKOFF_SECONDS or seconds,
      jitter = retries.jitter,
    },
  }
end

-- Returns the task of the new run, unless the job has had one or must not have one.
---@param queue Queue
---@param jobId string
---@param job ForeignJob
---@param seed string A new run id, from which this call derives as many as it needs.
---@return Task?
function Adoption.adopt(queue, jobId, job, seed)
  if job.run or job.failing or posesAsRun(jobId, seed) then
    return nil
  end
  local id = seed:sub(1, ID_PREFIX_LENGTH) .. redis.sha1hex(seed .. jobId):sub(1, #seed - ID_PREFIX_LENGTH)
  local run = Run.new(id, Call.now, { job = job.name, queue = queue.name, policy = policyOf(job) })
  Foreign.markAdopted(queue, jobId, id)
  Runs.open(run, '{"job":' .. cjson.encode(job.name) .. ',"payload":' .. job.data .. '}', jobId)
  return Task.firstOf(run)
end

return Adoption
