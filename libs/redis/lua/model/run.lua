-- A run's record. A run is open until it has a `finishedAt`, and only an open run has a task that
-- can start. That is the whole guard against running twice: a job that comes again finds no task.

local constants = require('constants')
local codec = require('model.run-codec')
local Call = require('storage.call')
local Entries = require('storage.entries')
local Hash = require('storage.hash')
local Records = require('storage.records')
local Values = require('storage.values')

local SMALL_WORK_BYTES = 512
local WORK = Call.key('work')

---@alias Bucket 'open'|'succeeded'|'failed'|'other'
---@alias Outcome 'succeeded'|'failed'|'skipped'|'cancelled'
---@alias Amounts { cpu?: number, memory?: number }

---@class Policy See StoredPolicy in options.ts.
---@field activeDeadlineSeconds? number
---@field attemptTimeoutSeconds? number
---@field terminationGracePeriodSeconds? number
---@field backoffLimit? integer
---@field backoff? { seconds?: number, maxSeconds?: number, jitter?: number }
---@field completions? integer
---@field parallelism? integer
---@field completionMode? string
---@field isolation? string
---@field resources? { requests: Amounts, limits: Amounts }
---@field failurePolicy? string JSON.
---@field successfulJobsHistoryLimit? integer
---@field failedJobsHistoryLimit? integer
---@field ttlSecondsAfterFinished? number

---@class Placed What decides which workers can take a run.
---@field job? string
---@field kind? 'command'|'http' In place of `job`.
---@field queue string
---@field policy Policy
---@field attempts? integer

---@class Template: Placed What a run copies from its schedule or `enqueue` call.
---@field work? string JSON. Scripts never decode it, as that would round its numbers.
---@field summary? string A line that describes a command or an HTTP call.
---@field priority? integer
---@field group? string
---@field labels? table<string, string>
---@field concurrencyPolicy? 'Allow'|'Forbid'|'Skip'|'Replace'
---@field catchUpLimit? integer A tick is superseded once this many newer ones are due.
---@field startingDeadlineSeconds? number
---@field trace? string

---@class Run: Template
---@field id string
---@field schedule? string
---@field state 'waiting'|'running'|Outcome
---@field reason? string
---@field scheduledAt number
---@field dueAt? number If a tick was jittered, moved or postponed.
---@field openedAt? number For a retry or backfill, whose lateness counts from here.
---@field startBy? number
---@field startedAt? number
---@field deadlineAt? number
---@field finishedAt? number
---@field task? string The id of its task; of the first, if it has several. Absent while that is implied.
---@field lease? Lease That of its implied task.
---@field sequence? integer Its number within its group. A retry has that of the run that it retries.
---@field width? integer How many tasks it has, if it needs several completions.
---@field completions? { needed: integer, succeeded: integer }
---@field attempts integer
---@field running? integer Attempts under way.
---@field failures? integer Those that count against `backoffLimit`.
---@field streak? integer Failures since the last success.
---@field lastAttempt? true Its schedule was removed, so it makes no further attempt.
---@field first? AttemptEntry
---@field wrote? true Whether any attempt has output.
---@field progress? string JSON.
---@field givenPolicy? Policy What `policy` was before its first worker filled in the job's own.
---@field timed? true Whether it has an entry in `timers`.
---@field awaited? true
---@field debounce? string
---@field key? string The enqueue key that lasts while it is open.
---@field keyExpiresAt? number
---@field otherJobs? table<string, true> Its finished jobs whose ids are not made from its own.
---@field steps? integer How many it has stored.
---@field finishedSteps? integer
---@field inheritsSteps? true A retry that has the steps of the run before it.
---@field messages? integer How many it has been sent.
---@field withChildren? table<string, true> Its steps that have unfinished children.
---@field parent? string
---@field cancelledByParent? true
---@field slot? string Where in its parent its outcome goes; see child.lua.
---@field otherSlots? Slot[]
---@field origin? string The first run of its retry chain.
---@field retryOf? string
---@field retriedBy? string Its latest retry.
---@field followedBy? string The next run of its retry chain, if that retries an earlier one.
---@field oneOff? true
---@field awaitsStart? true A start run that waits for its schedule's `startAt`.
---@field previous? number The tick before this one.
---@field through? number The last of a stretch of skipped ticks.
---@field count? integer How many those are.
---@field upstreams? UpstreamTick[]
---@field upstreamResults? table<string, string> JSON, by upstream.
---@field askedAt? number When it last asked its upstreams.
---@field exemptFromCatchUp? true
---@field pendingSkip? string Why it is to be skipped when it falls due.

local stored = Records.open(Call.key('runs'), codec)

local Run = {
  key = stored.key,
  WORK = WORK,
  SMALL_WORK_BYTES = SMALL_WORK_BYTES,
  ---@type fun(id: string): Run?
  get = stored.get,
  prefetch = stored.prefetch,
  ---@type fun(run: Run)
  save = stored.save,
  delete = stored.delete,
}

-- The run that a sorted set lists. An entry whose run is lost, or does not belong there, is dropped.
---@param key string
---@param id string
---@param belongs? fun(run: Run): any
---@return Run?
function Run.listedIn(key, id, belongs)
  local run = stored.get(id)
  if run and (not belongs or belongs(run)) then
    return run
  end
  Entries.drop(key, id, not run and stored.key or nil)
end

---@param key string
---@param ids string[]
---@param belongs? fun(run: Run): any
---@return Run[]
function Run.allListedIn(key, ids, belongs)
  local runs = {}
  stored.prefetch(ids)
  for index = 1, #ids do
    runs[#runs + 1] = Run.listedIn(key, ids[index], belongs)
  end
  return runs
end

---@param run Run
---@return boolean
function Run.isOpen(run)
  return not run.finishedAt
end

---@param run Run
---@return boolean
function Run.isFinished(run)
  return run.finishedAt ~= nil
end

---@param run Run
---@return boolean
function Run.isTimed(run)
  return run.timed ~= nil and not run.finishedAt
end

---@param id string
---@param scheduledAt number
---@param template Template
---@param schedule? string
---@return Run
function Run.new(id, scheduledAt, template, schedule)
  local run = {
    id = id,
    state = 'waiting',
    scheduledAt = scheduledAt,
    attempts = 0,
    job = template.job,
    queue = template.queue,
    policy = template.policy or Values.NONE,
    work = nil,
  }
  -- Most enqueued runs have none of the rest, and even a nil costs room in a table.
  if schedule or template.kind or template.concurrencyPolicy then
    run.schedule, run.kind, run.summary = schedule, template.kind, template.summary
    run.concurrencyPolicy = template.concurrencyPolicy
  end
  if template.priority or template.labels or template.trace then
    run.priority, run.labels, run.trace = template.priority, template.labels, template.trace
  end
  if template.group then
    run.group = template.group
  end
  return run
end

---@param run Run
---@return string? # What the run does, as JSON. Skipped ticks have none.
function Run.work(run)
  return run.work or Hash.get(WORK, run.id)
end

-- The payload of a job's work, as the data of a BullMQ job.
---@param work string `{"job":…,"payload":…}`
---@return string
function Run.payloadIn(work)
  -- No JSON string can hold this text.
  local _, last = work:find(',"payload":', 1, true)
  local payload = last and work:sub(last + 1, -2)
  return payload ~= 'null' and payload or '{}'
end

---@param run Run
---@return boolean
function Run.hasWork(run)
  return run.work ~= nil or Hash.has(WORK, run.id)
end

-- Large work is kept apart, so that a change of state never rewrites a large payload.
---@param run Run
---@param work string
function Run.setWork(run, work)
  if #work <= SMALL_WORK_BYTES then
    run.work = work
  else
    Hash.set(WORK, run.id, work)
  end
end

---@param run Run
function Run.dropWork(run)
  if not run.work then
    Hash.set(WORK, run.id, nil)
  end
  run.work = nil
end

---@param id string
---@return boolean
function Run.isTickId(id)
  return id:find('-', 1, true) ~= nil and id:find('%-%d+$') ~= nil
end

-- Whether an open run is a tick's own, as opposed to a start run, a trigger or a retry.
---@param run Run
---@return boolean
function Run.isTick(run)
  return run.catchUpLimit ~= nil
end

---@param run Run
---@return boolean
function Run.awaitsUpstream(run)
  for _, tick in ipairs(run.upstreams or Values.NONE) do
    if tick.state ~= 'succeeded' then
      return true
    end
  end
  return false
end

---@param run Run
---@return number
function Run.due(run)
  return run.dueAt or run.scheduledAt
end

-- The state that users see. Nothing is written when a run falls due, so the clock tells
-- `scheduled` from `waiting`.
---@param run Run
---@return string
function Run.shownState(run)
  return run.state == 'waiting' and run.attempts == 0 and Run.due(run) > Call.now and 'scheduled' or run.state
end

---@param run Run
---@return Bucket
function Run.bucket(run)
  local state = run.state
  if not run.finishedAt then
    return 'open'
  end
  return (state == 'succeeded' or state == 'failed') and state or 'other' --[[@as Bucket]]
end

---@param run Run
---@param name 'terminationGracePeriodSeconds'|'backoffLimit'|'completions'|'parallelism'|'ttlSecondsAfterFinished'
---@return number
function Run.option(run, name)
  return run.policy[name] or constants.DEFAULTS[name]
end

return Run
