-- Writes a producer's plans, if it still holds the lease. A plan made before an edit is dropped.
--
--   in   token, plans [{ name, revision, plan, template } or { name, revision, halted, retryAt }]
--   out  false if the lease is lost

if call('GET', key('producer')) ~= input.token then
  return false
end

for _, entry in ipairs(input.plans) do
  local schedule, plan = Schedule.get(entry.name), entry.plan
  if schedule and schedule.revision == entry.revision and (not plan or plan.from == schedule.cursor) then
    Schedule.halt(schedule, entry.halted)
    if plan then
      Schedule.follow(schedule, plan, entry.template)
    end
    Schedule.save(schedule)
    Schedule.wakeAt(entry.name, plan and plan.wakeAt or entry.retryAt)
    Line.catchUp(entry.name)
  end
end
return true
