-- Says how runs have ended, and marks those that have not as awaited.
--
--   in   ids
--   out  for each: { state, reason?, result?, error? }, open, or missing

local answers = {}
for index, id in ipairs(input.ids) do
  local run = Run.get(id)
  if run and not run.finishedAt and not run.awaited then
    run.awaited = true
    Run.save(run)
  end
  answers[index] = run and (run.finishedAt and Receipt.of(run) or 'open') or Receipt.get(id) or 'missing'
end
return answers
