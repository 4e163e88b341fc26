-- Opens a new run that does an earlier run's work again. The earlier run keeps its outcome.
--
--   in   id, of, force?, template? (the schedule's, for a skipped tick, which has no work stored)
--   out  nothing, or why not: missing, stretch, removed, succeeded or unfinished

local old = Run.get(input.of)
if not old then
  return 'missing'
elseif old.through and old.count ~= 1 then
  return 'stretch'
end
local work = Run.work(old.id)
local source = work and old or input.template
if not source then
  return 'removed'
end
local objection = not input.force and Family.objection(old)
if objection then
  return objection
end

if not old.origin then
  old.origin = old.id
  Family.join(old)
  Run.save(old)
end
local run = Run.new(input.id, old.scheduledAt, source, old.schedule)
run.origin, run.retryOf, run.oneOff = old.origin, old.id, old.oneOff
-- Work from the past waits its turn; it neither replaces the present run nor is dropped for it.
run.concurrencyPolicy = source.concurrencyPolicy == 'Allow' and 'Allow' or nil
Family.join(run)
Run.open(run, work or source.work)
