-- Indexes runs for listing, and keeps finished ones within their limits. Nothing that decides
-- whether a run may start reads history, so trimming it is always safe.

local TRIM_BATCH = 100

local LIMIT_OPTIONS = {
  succeeded = 'successfulJobsHistoryLimit',
  failed = 'failedJobsHistoryLimit',
}

local function bucketOf(run)
  return LIMIT_OPTIONS[run.state] and run.state or 'other'
end

-- A schedule's runs count together; enqueued runs count per job.
local function groupKey(run, bucket)
  return key('runs', bucket, run.schedule and 'schedule' or 'job', run.schedule or run.job)
end

-- Trimming goes by when runs ended, or a retry of old work would be the first to go.
local function trimKey(run, bucket)
  return groupKey(run, 'ended-' .. bucket)
end

function History.index(run, bucket)
  call('ZADD', key('runs', bucket), digits(run.scheduledAt), run.id)
  call('ZADD', groupKey(run, bucket), digits(run.scheduledAt), run.id)
end

function History.unindex(run, bucket)
  call('ZREM', key('runs', bucket), run.id)
  call('ZREM', groupKey(run, bucket), run.id)
end

function History.erase(run)
  History.unindex(run, bucketOf(run))
  call('ZREM', trimKey(run, bucketOf(run)), run.id)
  Expiry.clear(run)
  Run.dropWork(run)
  Records.runs.put(run.id, false)
  Journal.erase(run)
  Family.leave(run)
  Trail.noteForgotten(run)
end

function History.trim(id)
  local run = Run.get(id)
  Receipt.leave(run)
  History.erase(run)
end

-- A tick that has been retried keeps an entry of its own, for the retry to point at.
local function follows(earlier, later)
  return earlier and later and earlier.through and earlier.through == later.previous
    and earlier.reason == later.reason and not (earlier.origin or later.origin)
end

local function absorb(earlier, later)
  earlier.through = later.through
  earlier.count = earlier.count and later.count and earlier.count + later.count
  earlier.finishedAt = now
  Receipt.leave(later)
  History.erase(later)
  return earlier
end

-- Joins skipped ticks to the stretches on either side, and returns the entry that holds them.
local function joinStretches(entry)
  local group, at = groupKey(entry, 'other'), '(' .. entry.scheduledAt
  local before = call('ZREVRANGEBYSCORE', group, at, '-inf', 'LIMIT', 0, 1)[1]
  local after = call('ZRANGEBYSCORE', group, at, '+inf', 'LIMIT', 0, 1)[1]
  local earlier, later = before and Run.get(before), after and Run.get(after)
  if follows(earlier, entry) then
    entry = absorb(earlier, entry)
  end
  if follows(entry, later) then
    entry = absorb(entry, later)
  end
  return entry
end

-- Gives a run, or a stretch of ticks that never became runs, its one outcome.
function History.record(run, state, reason)
  run.state, run.reason, run.finishedAt = state, reason, now
  local bucket = bucketOf(run)
  local limit = run.policy[LIMIT_OPTIONS[bucket]]
    or DEFAULTS.history[run.schedule and 'schedule' or 'job'][bucket]
  local ttlMs = millis(Run.option(run, 'ttlSecondsAfterFinished'))

  if state == 'skipped' and run.keep and not run.through then
    run.through, run.count = run.scheduledAt, 1
  end
  outcomes[#outcomes + 1] = {
    id = run.id,
    job = run.job,
    kind = run.kind,
    queue = run.queue,
    state = state,
    reason = reason,
    count = run.count,
    attempts = run.attempts,
    durationMs = run.startedAt and now - run.startedAt,
  }

  Events.note(run)
  Family.closed(run)
  if state == 'failed' then
    Incident.failed(run)
  elseif state == 'succeeded' then
    Incident.recovered(run)
  end
  if run.oneOff then
    Schedule.noteOutcome(run)
  end

  -- Only an open run needs these. The policy that it was given stays, for a retry.
  run.ticket, run.width, run.keep, run.startBy, run.deadlineAt = nil, nil, nil, nil, nil
  run.running, run.failures, run.streak, run.lastAttempt = nil, nil, nil, nil
  run.apart, run.fate, run.awaitsStart, run.timed, run.openedAt = nil, nil, nil, nil, nil
  run.policy, run.given = run.given or run.policy, nil
  run.policy = next(run.policy) and run.policy or nil
  if run.through then
    Run.dropWork(run)
    run = joinStretches(run)
  else
    run.previous = nil
  end
  Run.save(run)
  History.index(run, bucket)

  local group = trimKey(run, bucket)
  call('ZADD', group, digits(now), run.id)
  Expiry.set(run, group, ttlMs)
  local surplus = math.min(call('ZCARD', group) - limit, TRIM_BATCH)
  if surplus > 0 then
    for _, id in ipairs(call('ZRANGE', group, '0', digits(surplus - 1))) do
      History.trim(id)
    end
  end
end
