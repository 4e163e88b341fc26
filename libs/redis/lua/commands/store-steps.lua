-- Stores steps that have returned, begins waits, and ends those that are over. This is the only way in
-- which a handler writes, and only the holder of a task's lease gets through. It is safe to repeat.
--
--   in   writes
--   out  for each: the step as JSON, or its `order` alone if it is stored just as it was given;
--        or { refusal }: `lost` (the lease), `stopped` (its run is over), `limit` or `full` (Redis is)

local Children = require('model.children')
local isWaitOver = require('model.is-wait-over')
local Messages = require('model.messages')
local Run = require('model.run')
local Steps = require('model.steps')
local Task = require('model.task')
local Call = require('storage.call')
local Script = require('storage.script')
local Writes = require('storage.writes')

local now = Call.now

---@class StepWrite
---@field task string
---@field token string
---@field id string
---@field kind 'step'|'sleep'|'receive'|'children'
---@field result? string
---@field ms? number How long a plain step took.
---@field wait? Wait
---@field messages? string[]
---@field children? ChildrenPlan

-- A step can return while its attempt is being stopped, and so after a retry has taken its copy.
---@param run Run
---@param write StepWrite
---@return RunStep
local function storeResult(run, write)
  local step = { id = write.id, kind = 'step', run = run.id, startedAt = now - write.ms, result = write.result }
  Steps.finish(run, step)
  for _, retry in ipairs((run.retriedBy or run.followedBy) and Steps.retriesOf(run) or {}) do
    if not retry.inheritsSteps or retry.attempts > 0 then
      break
    end
    Steps.finish(retry, { id = step.id, kind = 'step', run = run.id, startedAt = step.startedAt, result = step.result })
  end
  return step
end

---@param run Run
---@param write StepWrite
---@return RunStep
local function beginWait(run, write)
  local wait = write.wait
  local step = { id = write.id, kind = write.kind, run = run.id, startedAt = now, messages = write.messages }
  step.wakeAt = wait and (wait.at or now + wait.delayMs)
  if write.children then
    Children.begin(run, step, write.children)
  end
  Steps.save(run, step)
  return step
end

-- A retry waits anew for a message, and for the children that it lacks. It finishes a sleep on time.
---@param run Run
---@param step RunStep
---@return boolean
local function beginsAnew(run, step)
  return step.run ~= run.id and not step.finishedAt and step.kind ~= 'sleep'
end

---@param task Task|false
---@param write StepWrite
---@return string|integer|table
local function apply(task, write)
  local run = task and task.lease and task.lease.token == write.token and Run.get(task.run)
  if not run or run.attempts == 0 then
    return { refusal = 'lost' }
  elseif write.kind ~= 'step' and run.finishedAt then
    return { refusal = 'stopped' }
  end
  local step = Steps.get(run, write.id)
  if not step and (run.steps or 0) >= Steps.MAX then
    return { refusal = 'limit' }
  elseif not step and write.kind == 'children' and not write.children then
    -- It has been lost since the handler read it. The gate waits for no such step, so the next pass begins it.
    return cjson.encode({ id = write.id, kind = write.kind })
  elseif not step and write.kind == 'step' then
    return storeResult(run, write).order --[[@as integer]]
  elseif not step or step.kind == write.kind and beginsAnew(run, step) then
    if write.children and Writes.isFull() then
      return { refusal = 'full' }
    end
    step = beginWait(run, write)
  end
  if not step.finishedAt and isWaitOver(run, step) then
    if step.messages then
      Messages.take(run, step)
    end
    Steps.finish(run, step)
  end
  return cjson.encode(step)
end

---@param input { writes: StepWrite[] }
return Script.run(function(input)
  local ids, answers = {}, {}
  for index, write in ipairs(input.writes) do
    ids[index] = write.task
  end
  for index, task in ipairs(Task.getMany(ids)) do
    answers[index] = apply(task, input.writes[index])
  end
  return answers
end)
