-- A schedule's line holds its unstarted runs, and decides catch-up and overlap. Ticks are kept
-- apart from extra runs, such as the start run or a postponed tick, which
-- neither supersede nor are superseded.

local KINDS = { 'ticks', 'extras' }

local function lineOf(run)
  return key('line', run.keep and not run.apart and 'ticks' or 'extras', run.schedule)
end

local function lockOf(name)
  return 'lock:' .. name
end

-- The schedule's lock is the set of tickets of its started runs. It has no expiry of its own:
-- a ticket leaves it when its run is closed and its lease is over.
local function locked(name)
  return call('EXISTS', key('active', name)) == 1
end

local function wakeNext(name)
  if not locked(name) then
    Ticket.wake(lockOf(name))
  end
end

local function countOpen(name)
  return call('ZCARD', key('runs', 'open', 'schedule', name))
end

function Line.join(run)
  call('ZADD', lineOf(run), digits(Run.due(run)), run.id)
end

function Line.leave(run)
  call('ZREM', lineOf(run), run.id)
end

function Line.hold(ticket)
  if ticket.schedule then
    call('SADD', key('active', ticket.schedule), ticket.id)
  end
end

local function interrupts(run)
  return run.concurrencyPolicy == 'Skip' or run.concurrencyPolicy == 'Replace'
end

-- Whether the run's falling due can settle it or another, with no worker free to take it.
function Line.actsWhenDue(run)
  return interrupts(run) or run.fate or run.keep and call('ZCARD', lineOf(run)) > 1
end

-- The unstarted runs that are due between two bounds, which are written as for ZRANGEBYSCORE.
function Line.runs(name, from, to)
  local runs = {}
  for _, kind in ipairs(KINDS) do
    for _, id in ipairs(call('ZRANGEBYSCORE', key('line', kind, name), from, to)) do
      runs[#runs + 1] = Run.get(id)
    end
  end
  return runs
end

-- The unstarted ticks whose own time is after an instant, in that order.
function Line.ticksAfter(name, instant)
  local ticks = {}
  for _, id in ipairs(call('ZRANGEBYSCORE', key('runs', 'open', 'schedule', name), '(' .. instant, '+inf')) do
    local run = Run.get(id)
    ticks[#ticks + 1] = run.keep and run.attempts == 0 and run or nil
  end
  return ticks
end

-- Cancels the schedule's runs. One with an attempt under way may finish that attempt first.
function Line.cancel(name)
  for _, id in ipairs(call('ZRANGE', key('runs', 'open', 'schedule', name), 0, -1)) do
    local run = Run.get(id)
    if run.state == 'waiting' then
      Run.close(run, 'cancelled', 'Cancelled')
    else
      run.lastAttempt = true
      Run.save(run)
    end
  end
end

-- Drops the tick at `rank` among the `due` ones, if it is too late or catch-up does not keep it.
local function drop(ticks, rank, due)
  local ids = call('ZRANGE', ticks, rank, rank + 1)
  local run = Run.get(ids[1])
  local reason = Run.missedStart(run) and 'StartingDeadlineExceeded'
    or due - rank > run.keep and 'Superseded'
  if reason then
    Ticket.handOn(run, Run.get(ids[2]))
    Run.close(run, 'skipped', reason)
  end
  return reason
end

function Line.catchUp(name)
  local ticks = key('line', 'ticks', name)
  local before = call('ZCOUNT', ticks, '-inf', digits(now))
  local due = before
  while due > 1 and drop(ticks, 0, due) do
    due = due - 1
  end
  -- After an edit, the front of the line may keep more ticks than the newest definition does.
  local keep = due > 2 and Run.get(call('ZRANGE', ticks, due - 1, due - 1)[1]).keep or due
  while due > keep + 1 and drop(ticks, due - keep - 1, due) do
    due = due - 1
  end
  if due < before then
    wakeNext(name)
  end
end

local function sameLane(a, b)
  return a.queue == b.queue and a.job == b.job and a.kind == b.kind
end

-- Whether `other` is left from an earlier definition, and no live worker can take it.
local function stranded(other, run)
  return Fit.reason(other) and not (sameLane(other, run) and Fit.reason(run))
end

-- An older run holds this one back only if the same workers can take both. Otherwise one left
-- from before an edit, for a job or queue that nobody serves now, would block the line for ever.
local function behindAnother(run)
  for _, kind in ipairs(KINDS) do
    local line = key('line', kind, run.schedule)
    local id = call('ZREVRANGEBYSCORE', line, '(' .. digits(Run.due(run)), '-inf', 'LIMIT', '0', '1')[1]
    local ahead = id and Run.get(id)
    if ahead and sameLane(ahead, run) and not stranded(ahead, run) then
      return true
    end
  end
  return false
end

-- Whether another run holds the lock. A stranded one is put out of it, and must wait its turn if
-- a worker for it comes back.
local function lockedAgainst(run)
  local blocked = false
  for _, id in ipairs(call('SMEMBERS', key('active', run.schedule))) do
    local ticket = Ticket.get(id)
    local holder = not ticket.lease and Run.get(ticket.run)
    if holder and holder.running == 0 and holder.id ~= run.id and stranded(holder, run) then
      call('SREM', key('active', run.schedule), id)
    elseif ticket.run ~= run.id then
      blocked = true
    end
  end
  return blocked
end

-- Runs that are still waiting to replace another are themselves replaced by a newer one.
local function replaceWaiting(run)
  for _, older in ipairs(Line.runs(run.schedule, '-inf', '(' .. Run.due(run))) do
    if older.concurrencyPolicy == 'Replace' and not older.fate then
      Ticket.handOn(older, run)
      Run.close(older, 'cancelled', 'Replaced')
    end
  end
end

-- Applies Skip or Replace to a due, unstarted run. Returns whether it is still open.
function Line.resolveOverlap(run)
  if run.attempts == 0 and run.concurrencyPolicy == 'Replace' then
    replaceWaiting(run)
  end
  if run.attempts > 0 or not interrupts(run) or not lockedAgainst(run) then
    return true
  elseif run.concurrencyPolicy == 'Skip' then
    Run.close(run, 'skipped', 'AlreadyActive')
    return false
  end
  for _, id in ipairs(call('SMEMBERS', key('active', run.schedule))) do
    local ticket = Ticket.get(id)
    local active = ticket and Run.get(ticket.run)
    -- A retry or backfill does another tick's work, which this run would not make up for.
    if Run.enforce(active) and not active.retryOf then
      Run.close(active, 'cancelled', 'Replaced')
    end
  end
  wakeNext(run.schedule)
  return true
end

-- Whether a run may start an attempt now. One that may not is parked, or skipped.
function Line.admits(run, ticket)
  if run.concurrencyPolicy == 'Allow' or run.attempts > 0 and call('SISMEMBER', key('active', run.schedule), ticket.id) == 1 then
    return true
  elseif countOpen(run.schedule) == 1 and not locked(run.schedule) then
    -- The usual case, in which all that follows would find nothing.
    return true
  elseif not Line.resolveOverlap(run) then
    return false
  elseif lockedAgainst(run) or run.attempts == 0 and behindAnother(run) then
    Ticket.park(Ticket.get(ticket.id), run, lockOf(run.schedule))
    Run.waitFor(run, 'AlreadyActive')
    return false
  end
  return true
end

-- The one wake-up that a freed lock gives may go to a run that no worker takes.
function Line.review(ticket)
  if ticket.schedule and ticket.parked == lockOf(ticket.schedule) then
    local run = Run.get(ticket.run)
    if not (run.attempts == 0 and behindAnother(run)) and not lockedAgainst(run) then
      Ticket.makeReady(Ticket.get(ticket.id), now)
    end
  end
end

-- To be called whenever the lock may have come free, or the run at the front may have gone.
function Line.advance(name)
  if name and countOpen(name) > 0 then
    Line.catchUp(name)
    wakeNext(name)
  end
end
