-- One step of `retryAll`. It stops early once it has copied much work, and then gives fewer answers.
--
--   out  for each run: true if it is retried, or would be but for `dryRun`; why not, as in retry.lua,
--        or 'retried'; or false if it no longer matches, or another run stands for its work

local Retries = require('lifecycle.retries')
local matches = require('lifecycle.run-filter')
local Edits = require('model.edits')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Call = require('storage.call')
local Script = require('storage.script')

local MAX_BYTES = 2 * 1024 * 1024

---@class RetryStep
---@field runs { id: string, of: string }[]
---@field filter Filter
---@field templates table<string, Template> By schedule, for skipped ticks.
---@field action { id: string, beganAt: number } The same in every step of one `retryAll`.
---@field by string
---@field force? boolean
---@field fromScratch? boolean
---@field dryRun? boolean

-- A time that lies ahead is from when Redis's clock was wrong, and says nothing.
---@param time? number
---@param step RetryStep
---@return boolean
local function isDuring(time, step)
  return time ~= nil and time > step.action.beganAt and time <= Call.now
end

---@param old Run
---@param step RetryStep
---@return string|boolean
local function decide(old, step)
  local retry = old.retriedBy and Run.get(old.retriedBy)
  local retriedIn, retriedAt = RetryChain.latestRetry(old)
  if retriedIn == step.action.id or retry and matches(retry, step.filter) then
    return false
  end
  -- A retry can fail at once. That must not let a repeat, or a second operator, make another.
  local isRetried = isDuring(retriedAt, step)
    or not step.force and (retry and retry.state == 'failed' or old.retryOf and isDuring(old.finishedAt, step))
  return Retries.refusal(old, step.force, step.templates[old.schedule]) or isRetried and 'retried' or true
end

---@param step RetryStep
return Script.run(function(step)
  if not step.dryRun then
    Script.addsWork()
  end
  local ids, answers, retried, answered, bytes = {}, {}, {}, {}, 0
  for index, request in ipairs(step.runs) do
    ids[index] = request.of
  end
  Run.prefetch(ids)
  for index, request in ipairs(step.runs) do
    local old = Run.get(request.of)
    answers[index] = false
    if old and not answered[old.origin or old.id] and matches(old, step.filter) then
      answers[index] = decide(old, step)
      answered[old.origin or old.id] = answers[index]
    end
    if old and answers[index] == true and not step.dryRun then
      bytes = bytes + Retries.open(request.id, old, step.templates[old.schedule], step.fromScratch)
      RetryChain.noteAction(old, step.action.id)
      retried[#retried + 1] = old
    end
    if bytes > MAX_BYTES then
      break
    end
  end
  Edits.noteRuns(retried, step.by, 'retried')
  return answers
end)
