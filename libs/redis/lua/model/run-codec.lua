-- How a run is stored. Both formats are MessagePack, and a record says by its first value which it
-- is in, so old records need no rewriting. Stored data relies on the order of every list here.

local Format = require('storage.format')

-- Only an open run needs these.
-- stylua: ignore
local OPEN_FIELDS = {
  'task', 'width', 'catchUpLimit', 'startBy', 'deadlineAt', 'running', 'failures', 'streak', 'lastAttempt',
  'exemptFromCatchUp', 'pendingSkip', 'awaitsStart', 'timed', 'openedAt', 'debounce', 'givenPolicy',
}

---@param run table
local function dropOpenFields(run)
  for _, name in ipairs(OPEN_FIELDS) do
    run[name] = nil
  end
end

-- Format 1: an open run is one map. A finished run is a map of its unusual fields, then a list.

-- stylua: ignore
local LISTED = {
  'state', 'scheduledAt', 'startedAt', 'finishedAt', 'attempts', 'first',
  'schedule', 'job', 'queue', 'concurrencyPolicy', 'work',
}

local OLD_NAMES =
  { task = 'ticket', givenPolicy = 'given', catchUpLimit = 'keep', exemptFromCatchUp = 'apart', pendingSkip = 'fate' }

---@param run table
---@return string
local function encodeFormat1(run)
  if not run.finishedAt then
    for name, old in pairs(OLD_NAMES) do
      run[old], run[name] = run[name], nil
    end
    return cmsgpack.pack(run)
  end
  local listed = {}
  for place, name in ipairs(LISTED) do
    listed[place], run[name] = run[name] or false, nil
  end
  dropOpenFields(run)
  run.policy = next(run.policy) and run.policy or nil
  return cmsgpack.pack(run, listed)
end

---@param run table
---@param listed? any[]
---@return table
local function decodeFormat1(run, listed)
  for place, name in ipairs(listed and LISTED or {}) do
    run[name] = listed and listed[place] or nil
  end
  for name, old in pairs(OLD_NAMES) do
    run[name], run[old] = run[old], nil
  end
  run.policy = run.policy or {}
  return run
end

-- Format 2: the usual fields as bare values, then a map of any others. A map is slow to decode, as
-- its table is built anew each time that it doubles.

---@param run table
---@return string
local function encodeFormat2(run)
  local first, open = run.first, not run.finishedAt
  local worker, firstMs = first and first.worker, first and first.finishedAt and first.finishedAt - run.startedAt
  -- stylua: ignore
  local usual = cmsgpack.pack(
    run.state, run.scheduledAt, run.queue, run.job, run.schedule, run.attempts, run.work, run.startedAt,
    run.finishedAt, worker, firstMs, run.concurrencyPolicy, run.previous, open and run.task or nil,
    open and run.running or nil, open and run.failures or nil, open and run.streak or nil,
    open and run.catchUpLimit or nil
  )
  -- Only fields that the table has are cleared, as even to store a nil can make it grow.
  run.state, run.scheduledAt, run.queue, run.job, run.attempts, run.work, run.task = nil, nil, nil, nil, nil, nil, nil
  if run.startedAt or not open then
    run.startedAt, run.finishedAt, run.running, run.failures, run.streak = nil, nil, nil, nil, nil
  end
  if run.schedule then
    run.schedule, run.concurrencyPolicy, run.previous, run.catchUpLimit = nil, nil, nil, nil
  end
  if first then
    first.attempt, first.worker, first.startedAt, first.finishedAt = nil, nil, nil, nil
    run.first = next(first) and first or nil
  end
  run.policy = next(run.policy) and run.policy or nil
  if next(run) and not open then
    dropOpenFields(run)
  end
  return next(run) and usual .. cmsgpack.pack(run) or usual
end

-- stylua: ignore
---@param id string
---@param state string|table A map, in format 1.
---@return table
local function build(
  id, state, scheduledAt, queue, job, schedule, attempts, work, startedAt, finishedAt, worker, firstMs,
  concurrencyPolicy, previous, task, running, failures, streak, catchUpLimit, others
)
  if type(state) == 'table' then
    state.id = id
    return decodeFormat1(state, scheduledAt)
  end
  -- Sixteen fields, which fill one table exactly. Even those that are nil keep their place in it.
  local run = {
    id = id, state = state, scheduledAt = scheduledAt, queue = queue, job = job, schedule = schedule,
    attempts = attempts, work = work, startedAt = startedAt, finishedAt = finishedAt, task = task,
    running = running, failures = failures, streak = streak, policy = {}, first = nil,
  }
  if schedule then
    run.concurrencyPolicy, run.previous, run.catchUpLimit = concurrencyPolicy, previous, catchUpLimit
  end
  if others then
    for name, value in pairs(others) do
      run[name] = value
    end
  end
  local first, endedAt = run.first, firstMs and startedAt + firstMs
  if first then
    first.attempt, first.worker, first.startedAt, first.finishedAt = 1, worker, startedAt, endedAt
  elseif worker then
    run.first = { attempt = 1, worker = worker, startedAt = startedAt, finishedAt = endedAt }
  end
  return run
end

---@type Codec
return {
  idField = 'id',
  encode = function(run)
    return Format.version == 1 and encodeFormat1(run) or encodeFormat2(run)
  end,
  decode = function(packed, id)
    return build(id, cmsgpack.unpack(packed))
  end,
}
