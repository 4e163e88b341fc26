-- What a schedule's runs have established, and what must outlast them in history. Every run touches
-- it, so it is kept small, and apart from the schedule's state.
--
--   since        when the schedule was created
--   floor        the latest tick that has started or been skipped
--   lastSuccess  the latest that has succeeded
--   own, again   { from, to }: between which ticks successes have been trimmed

Trail.get = Records.trails.get

local function save(trail)
  Records.trails.put(trail.name, trail)
end

function Trail.begin(name, at)
  save({ name = name, since = at, floor = at })
end

function Trail.erase(name)
  Records.trails.put(name, false)
end

-- A run from before its schedule was removed and made anew does not belong to the new one.
function Trail.of(run)
  local trail = run.schedule and Trail.get(run.schedule)
  return trail and run.scheduledAt >= trail.since and trail or nil
end

local function raise(trail, field, at)
  if at > (trail[field] or 0) then
    trail[field] = at
    save(trail)
  end
end

function Trail.raiseFloor(name, at)
  raise(Trail.get(name), 'floor', at)
end

function Trail.noteSuccess(run)
  local trail = Trail.of(run)
  if trail then
    raise(trail, 'lastSuccess', run.scheduledAt)
  end
end

-- Lets a backfill know what it cannot know. Ticks' own runs are kept apart from their retries: a
-- skip still on record rules the first out.
function Trail.noteForgotten(run)
  local trail = run.state == 'succeeded' and run.schedule and Run.isTickId(run.origin or run.id) and Trail.get(run.schedule)
  if trail then
    local kind, at = run.retryOf and 'again' or 'own', run.scheduledAt
    local range = trail[kind] or { from = at, to = at }
    trail[kind] = { from = math.min(range.from, at), to = math.max(range.to, at) }
    save(trail)
  end
end

function Trail.mayHaveForgotten(name, kind, at)
  local range = Trail.get(name)[kind]
  return range and at >= range.from and at <= range.to
end
