-- What each attempt leaves behind: its entry, and the end of its output. Most runs have one attempt,
-- so the first entry is part of the run's record, and only later ones have a key.

local ATTEMPTS_KEPT = 100

local function entryOf(run, attempt)
  if attempt == 1 then
    return run.first
  end
  return decode(call('HGET', key('attempts', run.id), attempt))
end

local function save(run, attempt, entry)
  if attempt == 1 then
    run.first = entry
    Run.save(run)
  elseif entry then
    call('HSET', key('attempts', run.id), attempt, cjson.encode(entry))
  else
    call('HDEL', key('attempts', run.id), attempt)
  end
end

function Journal.outputKey(id, attempt)
  return key('output', attempt, id)
end

-- In no order.
function Journal.entries(run)
  local entries = { run.first }
  for _, json in ipairs(run.attempts > 1 and call('HVALS', key('attempts', run.id)) or {}) do
    entries[#entries + 1] = decode(json)
  end
  return entries
end

-- The numbers of the attempts that are kept, oldest first.
local function numbersOf(run)
  local numbers = { run.first and 1 }
  for _, field in ipairs(run.attempts > 1 and call('HKEYS', key('attempts', run.id)) or {}) do
    numbers[#numbers + 1] = tonumber(field)
  end
  table.sort(numbers)
  return numbers
end

-- Never one that is under way, as it may yet be the one that explains the run's failure.
local function dropOldest(run)
  for _, attempt in ipairs(numbersOf(run)) do
    if entryOf(run, attempt).finishedAt then
      save(run, attempt, nil)
      return call('DEL', Journal.outputKey(run.id, attempt))
    end
  end
end

function Journal.begin(run, worker, index)
  save(run, run.attempts, { attempt = run.attempts, index = index, worker = worker.id, startedAt = now })
  if run.attempts > ATTEMPTS_KEPT then
    dropOldest(run)
  end
end

local REPORTED = { 'error', 'exitCode', 'httpStatus', 'resultDropped' }

-- The run and the entry of a ticket's attempt, if history still holds them.
local function find(ticket)
  local run = Run.get(ticket.run)
  return run, run and entryOf(run, ticket.lease.attempt)
end

function Journal.noteStop(ticket, cause)
  local run, entry = find(ticket)
  if entry then
    entry.cause = cause
    save(run, entry.attempt, entry)
  end
end

-- An attempt that was told to stop keeps that cause, and has no result.
function Journal.close(ticket, report, stopped)
  local run, entry = find(ticket)
  if entry then
    entry.finishedAt, entry.cause = now, stopped or report.cause
    for _, name in ipairs(REPORTED) do
      if report[name] then
        entry[name] = report[name]
      end
    end
    if report.result and not stopped then
      entry.result = report.result
    end
    save(run, entry.attempt, entry)
  end
end

-- `output` is { lines: [{ number, json }], keepFrom }. Lines are numbered, so a repeat is harmless.
function Journal.append(ticket, output)
  local run = output and Run.get(ticket.run)
  if run and entryOf(run, ticket.lease.attempt) then
    local lines = Journal.outputKey(run.id, ticket.lease.attempt)
    for _, line in ipairs(output.lines) do
      call('ZADD', lines, line.number, line.json)
    end
    call('ZREMRANGEBYSCORE', lines, '-inf', '(' .. output.keepFrom)
    if not run.wrote then
      run.wrote = true
      Run.save(run)
    end
  end
end

function Journal.erase(run)
  for _, attempt in ipairs(run.wrote and numbersOf(run) or {}) do
    call('DEL', Journal.outputKey(run.id, attempt))
  end
  if run.attempts > 1 then
    call('DEL', key('attempts', run.id))
  end
end
