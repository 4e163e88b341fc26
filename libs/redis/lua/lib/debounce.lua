-- A debounce key has at most one unstarted run, which each enqueue replaces, and one started run,
-- behind which the unstarted one waits. Its entry is { waiting?, since?, started? }.

local function entryOf(name)
  return decode(call('HGET', key('debounces'), name)) or {}
end

local function save(name, entry)
  if entry.waiting or entry.started then
    call('HSET', key('debounces'), name, cjson.encode(entry))
  else
    call('HDEL', key('debounces'), name)
  end
end

-- Opens `run`, under the id of the one that it replaces. Returns whether there was none.
function Debounce.open(run, work, name, delayMs, maxWaitMs)
  local entry = entryOf(name)
  local created = not entry.waiting
  if created then
    entry.waiting, entry.since = run.id, now
    save(name, entry)
  else
    Run.takeBack(Run.get(entry.waiting))
  end
  run.id, run.debounce = entry.waiting, name
  run.scheduledAt = math.max(now, math.min(now + delayMs, entry.since + (maxWaitMs or math.huge)))
  Run.open(run, work)
  return created
end

-- Whether the run may start an attempt now. One that may not is parked.
function Debounce.admits(run, ticket)
  local started = run.debounce and entryOf(run.debounce).started
  if started and started ~= run.id then
    Ticket.park(ticket, run, 'debounce:' .. run.debounce)
    Run.waitFor(run, 'AlreadyActive')
    return false
  end
  return true
end

function Debounce.started(run)
  if run.debounce then
    save(run.debounce, { started = run.id })
  end
end

function Debounce.closed(run)
  if run.debounce then
    local entry = entryOf(run.debounce)
    entry[entry.started == run.id and 'started' or 'waiting'] = nil
    save(run.debounce, entry)
    Ticket.wake('debounce:' .. run.debounce)
    run.debounce = nil
  end
end
