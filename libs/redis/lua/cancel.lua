-- Cancels a run. Its attempts hear of it with their worker's next heartbeat.
--
--   in   id, by
--   out  whether it was open

local run = Run.get(input.id)
if not Run.enforce(run) then
  Line.advance(run and run.schedule)
  return false
end
Edits.note(run.schedule, { action = 'cancelled', run = run.id })
Run.close(run, 'cancelled', 'Cancelled')
Line.advance(run.schedule)
return true
