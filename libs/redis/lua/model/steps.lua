-- A run's steps. A plain step is stored when it has returned. A wait is stored when it begins, which
-- fixes its time, and again when it is over.

local Run = require('model.run')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Writes = require('storage.writes')

local now = Call.now

local SHAPE = { id = 'string', kind = 'string', startedAt = 'number' }

-- A chain of retries is followed no further than this.
local MAX_RETRIES = 100

---@class RunStep See StoredStep in scripts/steps.ts.
---@field id string The number of its completion, a colon and its name.
---@field kind 'step'|'sleep'|'receive'|'children'
---@field run string The run that began it, which a retry's may not be.
---@field startedAt number
---@field finishedAt? number
---@field order? integer Among the run's finished steps.
---@field result? string JSON.
---@field wakeAt? number When a sleep ends, or a `receive` times out.
---@field messages? string[] The names that a `receive` waits for.
---@field message? string The one that came.
---@field count? integer How many children it has.
---@field pending? integer How many of them have yet to end.
---@field failed? integer How many have ended otherwise than by success.
---@field failFast? boolean
---@field askedAt? number When its children were last asked how they stand.

local Steps = { MAX = 1000, SHAPE = SHAPE }

---@param id string A run's.
---@return string
function Steps.keyOf(id)
  return Call.key('steps', id)
end

---@param key string
---@param id string
---@return RunStep?
function Steps.read(key, id)
  return Json.get(key, id, SHAPE)
end

-- All that a run's handler has left: its steps, its messages and the outcomes of its children.
local KINDS_OF_KEY = { 'steps', 'messages', 'children' }

-- By run and step. Each is decoded once in a call.
---@type table<string, table<string, RunStep|false>>, table<string, table<RunStep, true>>
local known, changed = {}, {}

---@param run Run
---@param id string
---@return RunStep?
function Steps.get(run, id)
  local own = known[run.id] or {}
  if own[id] == nil then
    known[run.id], own[id] = own, run.steps and Steps.read(Steps.keyOf(run.id), id) or false
  end
  return own[id] or nil
end

---@param run Run
---@param step RunStep
function Steps.save(run, step)
  if not Steps.get(run, step.id) then
    run.steps = (run.steps or 0) + 1
    Run.save(run)
  end
  changed[run.id] = changed[run.id] or {}
  local steps = changed[run.id]
  steps[known[run.id][step.id] or step] = nil
  known[run.id][step.id], steps[step] = step, true
end

---@param run Run
---@param step RunStep
function Steps.finish(run, step)
  run.finishedSteps = (run.finishedSteps or 0) + 1
  step.finishedAt, step.order = now, run.finishedSteps
  Run.save(run)
  Steps.save(run, step)
end

---@param run Run
---@return Run?
local function nextOf(run)
  return run.retriedBy and Run.get(run.retriedBy) or run.followedBy and Run.get(run.followedBy)
end

-- The retry of a run, the retry of that, and so on.
---@param run Run
---@return Run[]
function Steps.retriesOf(run)
  local retries, last = {}, nextOf(run)
  while last and #retries < MAX_RETRIES do
    retries[#retries + 1], last = last, nextOf(last)
  end
  return retries
end

-- Of a run and its retries, the one that has come furthest.
---@param run Run
---@return Run
function Steps.latestOf(run)
  for _, retry in ipairs(Steps.retriesOf(run)) do
    run = (retry.steps or retry.messages) and retry or run
  end
  return run
end

-- Gives a retry a copy of what its work has done so far. To be called before `old` learns of it.
---@param retry Run
---@param old Run
function Steps.inherit(retry, old)
  local from = Steps.latestOf(old)
  retry.steps, retry.finishedSteps, retry.messages = from.steps, from.finishedSteps, from.messages
  -- An attempt that is being stopped may yet store a step.
  retry.inheritsSteps = from.attempts > 0 and not from.kind or from.inheritsSteps
  for _, kind in ipairs((from.steps or from.messages) and KINDS_OF_KEY or {}) do
    Writes.add({ 'COPY', Call.key(kind, from.id), Call.key(kind, retry.id), 'REPLACE' })
  end
end

-- When a run is retried again, its earlier retries must lead to the new one too.
---@param retry Run
---@param old Run One that has yet to learn of it.
function Steps.follow(retry, old)
  local last = table.remove(Steps.retriesOf(old))
  if last then
    last.followedBy = retry.id
    Run.save(last)
  end
end

---@param run Run
function Steps.erase(run)
  if run.steps or run.messages then
    changed[run.id], known[run.id] = nil, nil
    for _, kind in ipairs(KINDS_OF_KEY) do
      Hash.clear(Call.key(kind, run.id))
    end
  end
end

Writes.beforeCommit(function()
  for id, steps in pairs(changed) do
    for step in pairs(steps) do
      Hash.set(Steps.keyOf(id), step.id, cjson.encode(step))
    end
  end
end)

return Steps
