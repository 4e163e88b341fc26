-- Gives runs an upstream's answer, and wakes or skips each for which that decides it.

local Upstream = require('gates.upstream')
local Runs = require('lifecycle.runs')
local Events = require('model.events')
local Run = require('model.run')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Call = require('storage.call')

-- A question can be put twice, so an answer can come to a run that needs it no more.
---@param run? Run
---@param name string
---@return UpstreamTick?
local function awaitedBy(run, name)
  for _, tick in ipairs(run and run.askedAt and Runs.enforce(run) and run.upstreams or {}) do
    if tick.name == name and tick.state ~= 'succeeded' then
      return tick
    end
  end
end

---@param run Run
local function wake(run)
  local task = Task.firstOf(run)
  if task and task.parked then
    Transitions.makeReady(task, Call.now)
  end
  run.reason = nil
  Events.note(run)
  -- Skip and Replace act from now on, whether or not a worker is free.
  Runs.setTimer(run)
end

---@param run Run
---@param tick UpstreamTick
---@param answer Answer
local function receive(run, tick, answer)
  if not answer.state then
    return Upstream.ask(run, tick.name, answer.before and answer.before - 1 or run.scheduledAt)
  end
  tick.state, tick.at, tick.id, tick.reason = answer.state, answer.at, answer.id, answer.reason
  if answer.result then
    run.upstreamResults = run.upstreamResults or {}
    run.upstreamResults[tick.name] = answer.result
  end
  Run.save(run)
  if answer.state ~= 'succeeded' and answer.state ~= 'pending' then
    Runs.close(run, 'skipped', 'UpstreamFailed')
  elseif not Runs.parkForUpstream(run) then
    wake(run)
  end
end

---@param answer Answer
---@param ids string[]
return function(answer, ids)
  Run.prefetch(ids)
  for _, id in ipairs(ids) do
    local run = Run.get(id)
    local tick = awaitedBy(run, answer.name)
    if run and tick then
      receive(run, tick, answer)
    elseif answer.state == 'pending' then
      Upstream.stopWaiting(answer.name, id)
    end
  end
end
