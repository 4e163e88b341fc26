-- Says what is known of past ticks, and opens a run for each whose work has not been done.
--
--   in   name, by, template, ticks [{ at, id }], force?, dryRun?
--   out  for each tick: succeeded, unfinished, unknown (history was trimmed) or missing

local schedule = Schedule.get(input.name)
if not schedule then
  return false
end

local function wasSkipped(at)
  local id = call('ZREVRANGEBYSCORE', key('runs', 'other', 'schedule', input.name), at, '-inf', 'LIMIT', 0, 1)[1]
  return id and (Run.get(id).through or 0) >= at
end

local function standing(tick, own, id)
  local objection = Family.objection(own or { id = id, finishedAt = now })
  if objection then
    return objection
  elseif tick.at > schedule.cursor then
    -- No producer has reached it, and catch-up is still to decide.
    return 'unfinished'
  elseif own or call('EXISTS', key('family', id)) == 1 then
    return 'missing'
  end
  local unknown = Trail.mayHaveForgotten(input.name, 'again', tick.at)
    or Trail.mayHaveForgotten(input.name, 'own', tick.at) and not wasSkipped(tick.at)
  return unknown and 'unknown' or 'missing'
end

local standings, opened = {}, 0
for index, tick in ipairs(input.ticks) do
  local id = Schedule.tickId(input.name, tick.at)
  local own = Run.get(id)
  own = own and (not own.through or own.count == 1) and own or nil
  standings[index] = standing(tick, own, id)
  if not input.dryRun and (standings[index] == 'missing' or standings[index] == 'unknown' and input.force) then
    local run = Run.new(tick.id, tick.at, input.template, input.name)
    Family.redo(run, own or { id = id }, input.template.work)
    opened = opened + 1
  end
end
if opened > 0 then
  Edits.note(input.name, { action = 'backfilled', count = opened })
end
return standings
