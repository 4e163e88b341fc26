-- How a run is stored. Both formats are MessagePack, and a record says by its first value which it
-- is in, so old records need no rewriting. Stored data relies on the order of every list here.

local Format = require('storage.format')
local Values = require('storage.values')

local NONE, pack = Values.NONE, cmsgpack.pack

-- Only an open run needs these.
-- stylua: ignore
local OPEN_FIELDS = {
  'upstreamResults', 'askedAt',
  'task', 'width', 'catchUpLimit', 'startBy', 'deadlineAt', 'running', 'failures', 'streak', 'lastAttempt',
  'exemptFromCatchUp', 'pendingSkip', 'awaitsStart', 'timed', 'openedAt', 'debounce', 'givenPolicy',
  'slot', 'otherSlots',
}

local IS_OPEN_FIELD = {}
for _, name in ipairs(OPEN_FIELDS) do
  IS_OPEN_FIELD[name] = true
end

-- By state.
local IS_FINISHED =
  { waiting = false, running = false, succeeded = true, failed = true, skipped = true, cancelled = true }

---@param run table
local function dropOpenFields(run)
  for name in pairs(run) do
    if IS_OPEN_FIELD[name] then
      run[name] = nil
    end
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
    if run.startedAt then
      run.failures, run.streak = run.failures or 0, run.streak or 0
    end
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

-- Format 2: the usual fields as bare values, and a map of any others. A map is slow to decode, as
-- its table is built anew each time that it doubles. Values that a run has none of yet are left off.

-- stylua: ignore
---@param run table
---@return string
local function encodeFormat2(run)
  local state, scheduledAt, queue, job, attempts = run.state, run.scheduledAt, run.queue, run.job, run.attempts
  local work, startedAt, finishedAt, schedule = run.work, run.startedAt, run.finishedAt, run.schedule
  local group, sequence = run.group, run.sequence
  -- What is left after these are cleared is the map of other fields.
  run.state, run.scheduledAt, run.queue, run.job, run.attempts, run.work = nil, nil, nil, nil, nil, nil
  if group then
    run.group, run.sequence = nil, nil
  end
  if run.policy == NONE or not next(run.policy) then
    run.policy = nil
  end
  if not (startedAt or finishedAt or schedule) then
    return pack(state, scheduledAt, queue, job, attempts, work, group, sequence, next(run) and run or nil)
  end

  local concurrencyPolicy, previous, catchUpLimit = run.concurrencyPolicy, run.previous, run.catchUpLimit
  if schedule then
    run.schedule, run.concurrencyPolicy, run.previous, run.catchUpLimit = nil, nil, nil, nil
  end
  local first, lease, running = run.first, run.lease or NONE, not finishedAt and run.running or nil
  local worker, firstMs = first and first.worker, first and first.finishedAt and first.finishedAt - startedAt
  run.startedAt, run.finishedAt, run.running, run.lease = nil, nil, nil, nil
  if first then
    first.attempt, first.worker, first.startedAt, first.finishedAt = nil, nil, nil, nil
    run.first = next(first) and first or nil
  end
  if finishedAt then
    run.task = nil
    if next(run) then
      dropOpenFields(run)
    end
  end
  local others = next(run) and run or nil
  if not schedule then
    return pack(
      state, scheduledAt, queue, job, attempts, work, group, sequence, others,
      startedAt, finishedAt, worker, firstMs, running, lease.token, lease.ms
    )
  end
  return pack(
    state, scheduledAt, queue, job, attempts, work, group, sequence, others,
    startedAt, finishedAt, worker, firstMs, running, lease.token, lease.ms,
    schedule, concurrencyPolicy, previous, not finishedAt and catchUpLimit or nil
  )
end

-- stylua: ignore
---@param id string
---@param state string|table A map, in format 1.
---@return table
local function build(
  id, state, scheduledAt, queue, job, attempts, work, group, sequence, others,
  startedAt, finishedAt, worker, firstMs, running, token, leaseMs,
  schedule, concurrencyPolicy, previous, catchUpLimit
)
  if type(state) == 'table' then
    state.id = id
    return decodeFormat1(state, scheduledAt)
  end
  -- More than eight fields give it room for sixteen, which is all that most runs come to have.
  local run = {
    id = id, state = state, scheduledAt = scheduledAt, queue = queue, job = job, attempts = attempts,
    work = work, policy = NONE, startedAt = startedAt, running = running,
  }
  if finishedAt then
    run.finishedAt = finishedAt
  end
  if schedule then
    run.schedule, run.concurrencyPolicy = schedule, concurrencyPolicy
    run.previous, run.catchUpLimit = previous, catchUpLimit
  end
  if group then
    run.group, run.sequence = group, sequence
  end
  if token then
    run.lease = { token = token, attempt = 1, ms = leaseMs }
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
    local run = build(id, cmsgpack.unpack(packed))
    -- This throws for a field of another type, and costs less than a shape would.
    local sound = IS_FINISHED[run.state] == (run.finishedAt ~= nil)
      and run.scheduledAt + run.attempts
      and run.queue:len()
      and (run.job or run.kind)
    return sound and run or nil
  end,
}
