-- Changes of state, for subscribers. They are written only while someone has lately asked for them,
-- as one numbered entry a call, so that a reader can tell when it has missed some.

local ENTRIES_KEPT = 10000
local LISTENING_MS = 60000

local pending, listening = {}, nil

function Events.note(run)
  if listening == nil then
    listening = call('EXISTS', key('events', 'wanted')) == 1
  end
  if listening then
    pending[#pending + 1] = {
      id = run.id,
      schedule = run.schedule,
      job = run.job,
      state = run.state == 'waiting' and run.attempts == 0 and Run.due(run) > now and 'scheduled' or run.state,
      reason = run.reason,
      attempts = run.attempts,
      at = now,
    }
  end
end

function Events.flush()
  if #pending > 0 then
    local number = call('INCR', key('events', 'count'))
    call('XADD', key('events'), 'MAXLEN', '~', ENTRIES_KEPT, number .. '-0', 'events', cjson.encode(pending))
    call('PEXPIRE', key('events'), LISTENING_MS)
  end
end

-- The entries after a number, and the latest number.
function Events.read(after, limit)
  call('SET', key('events', 'wanted'), 1, 'PX', LISTENING_MS)
  local latest = tonumber(call('GET', key('events', 'count'))) or 0
  local entries = {}
  for index, entry in ipairs(after and call('XRANGE', key('events'), after + 1, '+', 'COUNT', limit) or {}) do
    entries[index] = { number = tonumber(entry[1]:match('^%d+')), events = entry[2][2] }
  end
  return entries, latest
end
