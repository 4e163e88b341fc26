-- Opens a new run that does an earlier run's work again. The earlier run keeps its outcome.
--
--   in   id, by, of, force?, template? (the schedule's, for a skipped tick, which has no work stored)
--   out  nothing, or why not: missing, stretch, removed, succeeded or unfinished

local old = Run.get(input.of)
if not old then
  return 'missing'
elseif old.through and old.count ~= 1 then
  return 'stretch'
end
local work = Run.work(old)
local source = work and old or input.template
if not source then
  return 'removed'
end
local objection = not input.force and Family.objection(old)
if objection then
  return objection
end

Edits.note(old.schedule, { action = 'retried', run = old.id })
Family.redo(Run.new(input.id, old.scheduledAt, source, old.schedule), old, work or source.work)
