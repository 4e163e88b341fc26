-- A tick of a schedule with `after` waits until each upstream's tick has succeeded. When it is due it
-- asks each upstream's partition, which answers at once and again when that tick has its outcome.
-- docs/internals/upstreams.md follows a question all the way.

local Partitions = require('model.partitions')
local Relay = require('model.relay')
local Run = require('model.run')
local Call = require('storage.call')
local Values = require('storage.values')

local NONE, now = Values.NONE, Call.now

-- Only damage loses an answer, or a process that cannot read the upstream's rule.
local ASK_AGAIN_MS = 60000

local REASON = 'WaitingForUpstream'

---@class UpstreamTick What a run knows of one upstream; see UpstreamTick in core's run.ts.
---@field name string
---@field state? 'pending'|'missing'|'unknown'|Outcome Absent until the first answer.
---@field at? number
---@field id? string
---@field reason? string

---@class UpstreamGate: Gate
local Upstream = { name = 'upstream' }

-- Gives a new run of a tick's work its upstreams.
---@param run Run
---@param after? string[]
function Upstream.attach(run, after)
  for index, name in ipairs(after or NONE) do
    run.upstreams = run.upstreams or {}
    run.upstreams[index] = { name = name }
  end
end

---@param run Run
---@param name string
---@param upTo number
function Upstream.ask(run, name, upTo)
  Relay.sendTo('questions:' .. Values.digits(Partitions.ofSchedule(name)), { name, run.id, upTo })
end

---@param name string
---@param id string
function Upstream.stopWaiting(name, id)
  Relay.send(Partitions.ofSchedule(name), { 'stop-waiting', name, id })
end

-- For a run that is being closed.
---@param run Run
function Upstream.withdraw(run)
  for _, tick in ipairs(run.upstreams) do
    if tick.state == 'pending' then
      Upstream.stopWaiting(tick.name, run.id)
    end
  end
end

-- The wait key says whether an upstream is known to be unfinished; see model/group-backlog.lua.
---@param run Run
---@return string?, string?
function Upstream.check(run)
  if not run.upstreams or not Run.awaitsUpstream(run) then
    return nil
  end
  local asks, waitKey = math.abs(now - (run.askedAt or 0)) >= ASK_AGAIN_MS, 'upstream:asked'
  for _, tick in ipairs(run.upstreams) do
    if asks and tick.state ~= 'succeeded' then
      Upstream.ask(run, tick.name, run.scheduledAt)
    end
    waitKey = tick.state == 'pending' and 'upstream:pending' or waitKey
  end
  if asks then
    run.askedAt = now
    Run.save(run)
  end
  return waitKey, REASON
end

function Upstream.review(run, task)
  return Upstream.check(run) ~= task.parked, REASON
end

function Upstream.blockers(run)
  local ids = {}
  for _, tick in ipairs(run.upstreams or NONE) do
    ids[#ids + 1] = tick.state == 'pending' and tick.id or nil
  end
  return ids
end

return Upstream
