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
  local run = Run.new(id, Call.now, { job = job.name, queue = queue.name, policy = {} })
  Foreign.markAdopted(queue, jobId, id)
  Runs.open(run, '{"job":' .. cjson.encode(job.name) .. ',"payload":' .. job.data .. '}', jobId)
  return Task.firstOf(run)
end

return Adoption
