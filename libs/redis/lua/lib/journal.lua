-- What each attempt leaves behind: its entry, and the end of its output.

local ATTEMPTS_KEPT = 100

local function entryOf(id, attempt)
  return decode(call('HGET', key('attempts', id), attempt))
end

function Journal.outputKey(id, attempt)
  return key('output', attempt, id)
end

function Journal.entries(id)
  return call('HVALS', key('attempts', id))
end

-- Never one that is under way, as it may yet be the one that explains the run's failure.
local function dropOldest(id)
  local attempts = call('HKEYS', key('attempts', id))
  table.sort(attempts, function(a, b)
    return tonumber(a) < tonumber(b)
  end)
  for _, attempt in ipairs(attempts) do
    if entryOf(id, attempt).finishedAt then
      call('HDEL', key('attempts', id), attempt)
      return call('DEL', Journal.outputKey(id, attempt))
    end
  end
end

function Journal.begin(run, worker, index)
  local entry = { attempt = run.attempts, index = index, worker = worker.id, startedAt = now }
  call('HSET', key('attempts', run.id), run.attempts, cjson.encode(entry))
  if run.attempts > ATTEMPTS_KEPT then
    dropOldest(run.id)
  end
end

-- Adds fields to the entry of a ticket's attempt, if history still holds it.
function Journal.note(ticket, fields)
  local entry = entryOf(ticket.run, ticket.lease.attempt)
  if entry then
    for name, value in pairs(fields) do
      entry[name] = value
    end
    call('HSET', key('attempts', ticket.run), entry.attempt, cjson.encode(entry))
  end
end

-- `output` is { lines: [{ number, json }], keepFrom }. Lines are numbered, so a repeat is harmless.
function Journal.append(ticket, output)
  if output and call('HEXISTS', key('attempts', ticket.run), ticket.lease.attempt) == 1 then
    local lines = Journal.outputKey(ticket.run, ticket.lease.attempt)
    for _, line in ipairs(output.lines) do
      call('ZADD', lines, line.number, line.json)
    end
    call('ZREMRANGEBYSCORE', lines, '-inf', '(' .. output.keepFrom)
  end
end

function Journal.erase(run)
  for _, attempt in ipairs(call('HKEYS', key('attempts', run.id))) do
    call('DEL', Journal.outputKey(run.id, attempt))
  end
  call('DEL', key('attempts', run.id))
end
