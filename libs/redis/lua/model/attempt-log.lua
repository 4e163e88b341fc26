-- What each attempt leaves behind: its entry, and the end of its output. Most runs have one attempt,
-- so the first entry is part of the run's record, and only later ones have a key.

local Run = require('model.run')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, key, now = Values.digits, Call.key, Call.now

local ATTEMPTS_KEPT = 100
local ERROR_BYTES = 1000
local SHAPE = { attempt = 'number', startedAt = 'number' }

---@class Ending How an attempt ended. One without a `cause` succeeded.
---@field cause? string
---@field error? string
---@field exitCode? integer
---@field httpStatus? integer
---@field result? string JSON.
---@field resultDropped? true
---@field step? string|false The step that it is in, or that it failed in.

---@class AttemptEntry: Ending
---@field attempt integer
---@field index? integer
---@field worker string
---@field startedAt number
---@field finishedAt? number

---@class OutputUpdate
---@field lines { number: integer, json: string }[]
---@field keepFrom integer

local AttemptLog = {}

---@param run Run
---@param attempt integer
---@return AttemptEntry?
local function entryOf(run, attempt)
  if attempt == 1 then
    return run.first
  end
  return Json.get(key('attempts', run.id), digits(attempt), SHAPE)
end

---@param run Run
---@param attempt integer
---@param entry? AttemptEntry
local function save(run, attempt, entry)
  if attempt == 1 then
    run.first = entry
    Run.save(run)
  else
    Hash.set(key('attempts', run.id), digits(attempt), entry and cjson.encode(entry))
  end
end

---@param id string
---@param attempt integer
---@return string
function AttemptLog.outputKey(id, attempt)
  return key('output', attempt, id)
end

---@param run Run
---@return AttemptEntry?
function AttemptLog.latest(run)
  return run.attempts > 0 and entryOf(run, run.attempts) or nil
end

-- Why a run failed, for BullMQ's dashboards. It is cut short, as its job keeps a copy.
---@param run Run
---@return string
function AttemptLog.errorOf(run)
  local text = (AttemptLog.latest(run) or Values.NONE).error or run.reason or 'failed'
  return #text > ERROR_BYTES and text:sub(1, ERROR_BYTES):gsub('[\192-\255][\128-\191]*$', '') .. '...' or text
end

-- Of the last two attempts, as the last may be under way.
---@param run Run
---@return AttemptEntry?
function AttemptLog.latestFailure(run)
  local entry = AttemptLog.latest(run)
  if entry and not entry.cause and run.attempts > 1 then
    entry = entryOf(run, run.attempts - 1)
  end
  return entry and entry.cause and entry or nil
end

-- The entries after the first, as JSON and in no order.
---@param run Run
---@return string[]
function AttemptLog.laterEntries(run)
  return run.attempts > 1 and Hash.values(key('attempts', run.id)) or Values.NONE
end

-- In no order.
---@param run Run
---@return AttemptEntry[]
function AttemptLog.entries(run)
  local entries = { run.first }
  local later = run.attempts > 1 and Json.values(key('attempts', run.id), SHAPE) or Values.NONE
  for index = 1, #later do
    entries[#entries + 1] = later[index]
  end
  return entries
end

-- Never one that is under way, as it may yet be the one that explains the run's failure.
---@param run Run
local function dropOldest(run)
  local oldest
  for _, entry in ipairs(AttemptLog.entries(run)) do
    oldest = entry.finishedAt and math.min(oldest or entry.attempt, entry.attempt) or oldest
  end
  if oldest then
    save(run, oldest, nil)
    Writes.add({ 'DEL', AttemptLog.outputKey(run.id, oldest) })
  end
end

---@param run Run
---@param worker string
---@param index? integer
function AttemptLog.begin(run, worker, index)
  save(run, run.attempts, { attempt = run.attempts, index = index, worker = worker, startedAt = now })
  if run.attempts > ATTEMPTS_KEPT then
    dropOldest(run)
  end
end

---@param run Run
---@param attempt integer
---@param cause string
function AttemptLog.noteStop(run, attempt, cause)
  local entry = entryOf(run, attempt)
  if entry then
    entry.cause = cause
    save(run, attempt, entry)
  end
end

---@param run Run
---@param attempt integer
---@param step? string
function AttemptLog.noteStep(run, attempt, step)
  local entry = entryOf(run, attempt)
  if entry and entry.step ~= step then
    entry.step = step
    save(run, attempt, entry)
  end
end

-- An attempt that was told to stop keeps that cause, and has no result.
---@param run Run
---@param attempt integer
---@param ending Ending
---@param stopped? string
function AttemptLog.close(run, attempt, ending, stopped)
  local entry = entryOf(run, attempt)
  if not entry then
    return
  end
  entry.finishedAt = now
  if ending.step or entry.step then
    entry.step = (stopped or ending.cause) and (ending.step or ending.cause == 'WorkerLost' and entry.step) or nil
  end
  -- Most have none of these, and even a nil costs room in a table.
  if stopped or ending.cause or ending.result or ending.resultDropped or ending.exitCode or ending.httpStatus then
    entry.cause, entry.error = stopped or ending.cause, ending.error
    entry.exitCode, entry.httpStatus = ending.exitCode, ending.httpStatus
    entry.result, entry.resultDropped = not stopped and ending.result or nil, ending.resultDropped
  end
  save(run, attempt, entry)
end

-- Lines are numbered, so a repeat is harmless.
---@param run Run
---@param attempt integer
---@param output? OutputUpdate
function AttemptLog.append(run, attempt, output)
  if not output or not entryOf(run, attempt) then
    return
  end
  local lines = AttemptLog.outputKey(run.id, attempt)
  local command = { 'ZADD', lines }
  for index, line in ipairs(output.lines) do
    command[2 * index + 1], command[2 * index + 2] = digits(line.number), line.json .. ''
  end
  Writes.expect(lines, 'zset')
  if command[3] then
    Writes.add(command)
  end
  Writes.add({ 'ZREMRANGEBYSCORE', lines, '-inf', digits(output.keepFrom - 1) })
  if not run.wrote then
    run.wrote = true
    Run.save(run)
  end
end

---@param run Run
function AttemptLog.erase(run)
  if run.wrote then
    for _, entry in ipairs(AttemptLog.entries(run)) do
      Writes.add({ 'DEL', AttemptLog.outputKey(run.id, entry.attempt) })
    end
  end
  if run.attempts > 1 then
    Hash.clear(key('attempts', run.id))
  end
end

return AttemptLog
