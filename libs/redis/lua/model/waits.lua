-- When a run's next attempt is due: after a failure, or because its work asked for a wait.

local constants = require('constants')
local Call = require('storage.call')
local Values = require('storage.values')

local now = Call.now

-- Asking to wait costs a run nothing, so one that always asks for no wait would keep a worker busy.
local PROMPT_ATTEMPTS, SHORTEST_WAIT_MS = 10, 100

---@class Wait See Wait in retry-after.ts.
---@field delayMs? number
---@field at? number
---@field hold? 'group'|'queue'

local Waits = {}

---@param wait? Wait
---@return number
function Waits.endOf(wait)
  return wait and math.max(wait.at or now + wait.delayMs, now) or now
end

-- From 0 up to 1. Before Redis 7, math.random gives every call of a script the same numbers.
---@param seed string
---@return number
local function fractionFrom(seed)
  return tonumber(redis.sha1hex(seed):sub(1, 7), 16) / 16 ^ 7
end

-- Doubles with each failure since the last success.
---@param run Run
---@param task Task
---@return integer
local function backoffMs(run, task)
  local given, defaults = run.policy.backoff or Values.NONE, constants.DEFAULTS.backoff
  local first = given.seconds or defaults.seconds
  local longest = given.maxSeconds or math.max(first, defaults.maxSeconds)
  local seconds = math.min(first * 2 ^ math.min(run.streak - 1, 60), longest)
  local takenOff = given.jitter and given.jitter * fractionFrom(task.id .. ':' .. run.attempts) or 0
  return Values.millis(seconds * (1 - takenOff))
end

---@param run Run
---@param task Task
---@param asked? Wait From a reply's Retry-After header.
---@return number
function Waits.afterFailure(run, task, asked)
  return math.max(now + backoffMs(run, task), Waits.endOf(asked))
end

---@param run Run
---@param asked? Wait
---@return number
function Waits.afterRetryAfter(run, asked)
  return math.max(Waits.endOf(asked), run.attempts > PROMPT_ATTEMPTS and now + SHORTEST_WAIT_MS or now)
end

return Waits
