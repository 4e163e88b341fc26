-- Takes or renews the producer's lease and, for its holder, reads the schedules that are due.
--
--   in   producer, partition, token? (held so far), leaseMs, limit
--   out  sweep     whether a sweep has anything to do
--        and for the holder:
--        token, schedules, wakeAt?
--        burstAt?  when those schedules are due, if they are being handed out early
--        limits    whether any window limits a queue, or did

local Audit = require('lifecycle.audit')
local DueWork = require('lifecycle.due-work')
local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local CalendarsAndWindows = require('model.calendars-and-windows')
local ProducerLease = require('model.producer-lease')
local Relay = require('model.relay')
local Schedule = require('model.schedule')
local Call = require('storage.call')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

local now, DUE = Call.now, Schedule.DUE

-- Below this many, the usual lookahead is time enough.
local BURST = 2000
local STAGING_MS_A_TICK = 1
local MAX_EARLY_MS = 5 * 60000

---@param rank integer
---@return number?
local function dueAtRank(rank)
  return tonumber(Writes.read('ZRANGE', DUE, rank, rank, 'WITHSCORES')[2])
end

-- A whole second at which so many schedules are due that staging them should begin now.
---@return number?
local function nextBurst()
  local rank = BURST
  local at = dueAtRank(rank)
  while at and at - now <= MAX_EARLY_MS do
    if
      at % 1000 == 0
      and Writes.read('ZCOUNT', DUE, at, at) >= BURST
      and SortedSet.count(DUE, at) * STAGING_MS_A_TICK >= at - now
    then
      return at
    end
    rank = rank * 2
    at = dueAtRank(rank)
  end
end

---@param input { producer: string, partition: integer, token?: string, leaseMs: number, limit: integer }
return Script.run(function(input)
  local sweep, token = DueWork.exists() or Audit.isDue(), ProducerLease.take(input)
  if Relay.due()[1] then
    Script.askForRelay()
  end
  if not token then
    return { sweep = sweep }
  end
  local names = SortedSet.upTo(DUE, now, input.limit)
  local burstAt = not names[1] and nextBurst() or nil
  names = Schedule.fittingReply(burstAt and SortedSet.range(DUE, burstAt, burstAt, input.limit) or names)
  local schedules = Schedule.withDefinitions(names)
  -- A name without a schedule would stay due for ever, ahead of the others.
  for _, name in ipairs(#schedules < #names and names or {}) do
    ScheduleIntegrity.check(name)
  end
  return {
    sweep = sweep,
    token = token,
    schedules = schedules,
    wakeAt = dueAtRank(0),
    burstAt = burstAt,
    limits = redis.call('EXISTS', CalendarsAndWindows.tagKey('limits'), Call.key('overrides')) > 0,
  }
end)
