-- An incident is told once when it opens and once when it ends. A schedule or job has one from a
-- failed run until its next success. Alerts wait in a list until some process has delivered them.

local ALERTS_KEPT = 10000

local QUIET_MS = 24 * 3600 * 1000

local anyFailing

-- Returns whether any process lately asked for alerts.
function Incident.tell(status, incident)
  if call('EXISTS', key('alerts', 'wanted')) == 0 then
    return false
  end
  call('RPUSH', key('alerts'), cjson.encode({ status = status, at = now, incident = incident }))
  call('LTRIM', key('alerts'), -ALERTS_KEPT, -1)
  return true
end

local function subjectOf(run)
  return run.schedule and 'schedule:' .. run.schedule or 'job:' .. run.job
end

function Incident.failed(run)
  if run.schedule and call('HEXISTS', key('definitions'), run.schedule) == 0 then
    return
  end
  local subject = subjectOf(run)
  local incident = decode(call('HGET', key('failing'), subject))
    or { kind = 'RunFailed', schedule = run.schedule, job = run.job, since = now, count = 0 }
  incident.run, incident.reason, incident.count = run.id, run.reason, incident.count + 1
  incident.told = incident.told or Incident.tell('firing', incident)
  call('HSET', key('failing'), subject, cjson.encode(incident))
  call('ZADD', key('failing', 'order'), now, subject)
  anyFailing = true
end

-- `run` has succeeded, or stands for a schedule that was removed.
function Incident.recovered(run)
  if anyFailing == nil then
    anyFailing = call('EXISTS', key('failing')) == 1
  end
  local subject = subjectOf(run)
  local incident = anyFailing and decode(call('HGET', key('failing'), subject))
  if incident then
    call('HDEL', key('failing'), subject)
    call('ZREM', key('failing', 'order'), subject)
    incident.endedBy = run.id
    if incident.told then
      Incident.tell('resolved', incident)
    end
  end
end

-- A job is never removed, so its incident ends when its latest failure has left history.
function Incident.expired(run)
  local incident = run.state == 'failed' and not run.schedule and decode(call('HGET', key('failing'), subjectOf(run)))
  if incident and incident.run == run.id and now - run.finishedAt >= QUIET_MS then
    Incident.recovered({ job = run.job })
  end
end
