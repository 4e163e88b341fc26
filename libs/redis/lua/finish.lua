-- Records how attempts ended. A report from a worker that has lost the lease is dropped.
--
--   in   reports  [{ ticket, token, cause?, action?, error?, exitCode?, httpStatus?, result?,
--                   progress?, output? }]
--   out  for each, { verdict: wait, ms? } or { verdict: done, run? }

local dispositions = {}
for index, report in ipairs(input.reports) do
  local ticket = Attempt.held(report.ticket, report.token)
  local run = ticket and Attempt.finish(ticket, report) or Run.get(Ticket.ownRunId(report.ticket))
  dispositions[index] = Attempt.disposition(report.ticket, run)
  inHand[report.ticket] = ticket and dispositions[index].verdict == 'done'
end
return dispositions
