-- A run and its retries do the same work, and are one family. Its record remembers whether that
-- work has succeeded or is under way, for as long as history holds any member to retry.

local function familyKey(run)
  return key('family', run.origin or run.id)
end

local function join(run)
  call('HINCRBY', familyKey(run), 'members', 1)
  if not run.finishedAt then
    call('HINCRBY', familyKey(run), 'open', 1)
  elseif run.state == 'succeeded' then
    call('HSET', familyKey(run), 'succeeded', 1)
  end
end

function Family.closed(run)
  if run.origin then
    call('HINCRBY', familyKey(run), 'open', -1)
    if run.state == 'succeeded' then
      call('HSET', familyKey(run), 'succeeded', 1)
    end
  end
end

function Family.leave(run)
  if run.origin and call('HINCRBY', familyKey(run), 'members', -1) == 0 then
    call('DEL', familyKey(run))
  end
end

-- Why the run's work should not be done again: succeeded, unfinished, or nil.
function Family.objection(run)
  local family = call('HMGET', familyKey(run), 'succeeded', 'open')
  if run.state == 'succeeded' or family[1] then
    return 'succeeded'
  elseif not run.finishedAt or tonumber(family[2] or 0) > 0 then
    return 'unfinished'
  end
end

-- Opens `run` to do again the work of `old`: a run, or just the id of a tick that has no record.
function Family.redo(run, old, work)
  if old.state and not old.origin then
    old.origin = old.id
    join(old)
    Run.save(old)
  end
  run.origin, run.retryOf, run.oneOff = old.origin or old.id, old.id, old.oneOff
  -- Work from the past waits its turn; it neither replaces the present run nor is dropped for it.
  run.concurrencyPolicy = run.concurrencyPolicy == 'Allow' and 'Allow' or nil
  -- Lateness counts from here, not from the old tick.
  run.openedAt = now
  join(run)
  Run.open(run, work)
end
