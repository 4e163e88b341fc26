-- A schedule's line holds its unstarted runs, and decides catch-up and overlap. Ticks are kept
-- apart from extra runs, such as the start run, which neither supersede nor are superseded.

local KINDS = { 'ticks', 'extras' }

local function lineOf(run)
  return key('line', run.keep and 'ticks' or 'extras', run.schedule)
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
    Ticket.wake(lockOf(name), 1)
  end
end

function Line.join(run)
  call('ZADD', lineOf(run), run.scheduledAt, run.id)
end

function Line.leave(run)
  call('ZREM', lineOf(run), run.id)
end

function Line.length(run)
  return call('ZCARD', lineOf(run))
end

function Line.ticksAfter(name, instant)
  return call('ZRANGEBYSCORE', key('line', 'ticks', name), '(' .. instant, '+inf')
end

function Line.cancel(name)
  for _, kind in ipairs(KINDS) do
    for _, id in ipairs(call('ZRANGE', key('line', kind, name), 0, -1)) do
      Run.close(Run.get(id), 'cancelled', 'Cancelled')
    end
  end
end

-- Drops, oldest first, the due ticks that are too late or that catch-up does not keep.
function Line.catchUp(name)
  local ticks = key('line', 'ticks', name)
  local due = call('ZCOUNT', ticks, '-inf', now)
  local dropped = false
  while due > 1 do
    local ids = call('ZRANGE', ticks, 0, 1)
    local oldest = Run.get(ids[1])
    local reason = Run.missedStart(oldest) and 'StartingDeadlineExceeded'
      or due > oldest.keep and 'Superseded'
    if not reason then
      break
    end
    Ticket.handOn(oldest, Run.get(ids[2]))
    Run.close(oldest, 'skipped', reason)
    due, dropped = due - 1, true
  end
  if dropped then
    wakeNext(name)
  end
end

-- An older run holds this one back only if the same workers can take both. Otherwise one left
-- from before an edit, for a job or queue that nobody serves now, would block the line for ever.
local function behindAnother(run)
  for _, kind in ipairs(KINDS) do
    local line = key('line', kind, run.schedule)
    local id = call('ZREVRANGEBYSCORE', line, '(' .. run.scheduledAt, '-inf', 'LIMIT', 0, 1)[1]
    local ahead = id and Run.get(id)
    if ahead and ahead.queue == run.queue and ahead.job == run.job then
      return true
    end
  end
  return false
end

-- Moves a run from the line into the lock, or parks it. Returns whether it may start.
function Line.enter(run, ticket)
  if run.concurrencyPolicy ~= 'Allow' and (locked(run.schedule) or behindAnother(run)) then
    Ticket.park(ticket, run, lockOf(run.schedule))
    return false
  end
  Line.leave(run)
  call('SADD', key('active', run.schedule), ticket.id)
  return true
end

-- To be called whenever the lock may have come free, or the run at the front may have gone.
function Line.advance(name)
  if name then
    Line.catchUp(name)
    wakeNext(name)
  end
end
