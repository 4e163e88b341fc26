-- What each kind of key must hold, as a check for a repair to make on it. docs/internals/storage.md lists the keys.

local Inspect = require('bullmq.inspect')
local Audit = require('lifecycle.audit')
local GroupIntegrity = require('lifecycle.group-integrity')
local ruleInQueue = require('lifecycle.queue-layout')
local RunIntegrity = require('lifecycle.run-integrity')
local ScheduleIntegrity = require('lifecycle.schedule-integrity')
local AttemptLog = require('model.attempt-log')
local Backlog = require('model.backlog')
local CalendarsAndWindows = require('model.calendars-and-windows')
local Children = require('model.children')
local DebounceKey = require('model.debounce-key')
local Downstream = require('model.downstream')
local EnqueueKey = require('model.enqueue-key')
local Group = require('model.group')
local Incidents = require('model.incidents')
local KeyPointer = require('model.key-pointer')
local Partitions = require('model.partitions')
local Messages = require('model.messages')
local PastRules = require('model.past-rules')
local Processes = require('model.processes')
local Relay = require('model.relay')
local Rotation = require('model.rotation')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Stats = require('model.stats')
local Steps = require('model.steps')
local Task = require('model.task')
local Watermarks = require('model.watermarks')
local Workers = require('model.workers')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Entries = require('storage.entries')
local Hash = require('storage.hash')
local Writes = require('storage.writes')

---@class KeyRule
---@field [1] string The pattern of its name, which may capture one part.
---@field [2] 'string'|'hash'|'list'|'set'|'zset'|'stream'
---@field entry? fun(key: string, id: string, part: string) Checks a field or a member.
---@field again? fun(key: string, id: string) In place of `entry` once a whole walk has been made.
---@field whole? fun(key: string, part: string)

---@param key string
---@param id string
---@return Run?
local function belongsToRun(key, id)
  local run = Run.get(id)
  if not run then
    Damage.note('lost', Run.key, id)
    Writes.add({ 'DEL', key })
  end
  return run
end

-- For a check that needs only the entry's id. To read a record is to check it.
---@param check fun(id: string): any
---@return fun(key: string, id: string)
local function byId(check)
  return function(_, id)
    check(id)
  end
end

local checkSchedule, checkIncident = byId(ScheduleIntegrity.check), byId(Incidents.check)

---@param key string
---@param id string
local function checkHolder(key, id)
  if not Task.get(id) then
    Entries.dropMember(key, id)
  end
end

---@param holds fun(run: Run, key: string): any
---@return fun(key: string, id: string)
local function runsFor(holds)
  return function(key, id)
    Run.listedIn(key, id, function(run)
      return holds(run, key)
    end)
  end
end

-- For a sorted set of a queue's groups, which lists those that have a certain field.
---@param field string
---@return fun(key: string, name: string, queue: string)
local function groupsWith(field)
  return function(key, name, queue)
    if not (Group.find(queue, name) or {})[field] then
      Entries.drop(key, name)
    end
  end
end

-- Statistics that are not listed would be neither found nor expired.
---@param name string
local function checkStatsListed(name)
  Entries.ensure(Stats.EXPIRY, name, Stats.expiryAfter(Call.now), true)
end

-- The first that matches counts.
---@type KeyRule[]
-- stylua: ignore
local RULES = {
  { '^runs$', 'hash', entry = function(_, id)
    local run = Run.get(id)
    if run then
      RunIntegrity.check(run)
      Audit.checkImpliedTask(run)
    end
  end },
  { '^tickets$', 'hash', entry = byId(Audit.checkRecordedTask) },
  { '^work$', 'hash', entry = function(key, id)
    if not Run.get(id) then
      Damage.setAside('stray', key, id, Hash.get(key, id) or '')
      Hash.set(key, id, nil)
    end
  end },
  { '^attempts:(.*)', 'hash', whole = function(key, id)
    local run = belongsToRun(key, id)
    if run then
      AttemptLog.entries(run)
    end
  end },
  { '^steps:(.*)', 'hash', whole = belongsToRun, entry = Steps.read },
  { '^messages:(.*)', 'hash', whole = belongsToRun, entry = Messages.check },
  { '^children:(.*)', 'hash', whole = belongsToRun, entry = Children.check },
  { '^parents$', 'zset', entry = runsFor(function(run)
    return run.withChildren and not run.finishedAt
  end) },
  { '^output:%d+:(.*)', 'zset', whole = belongsToRun },
  { '^runs:%a+:schedules%-of:', 'set' },
  { '^runs:', 'zset', entry = runsFor(function(run, key)
    return RunIntegrity.indexesOf(run)[key]
  end) },
  { '^line:', 'zset', entry = runsFor(function(run, key)
    return Backlog.holds(run) and Backlog.keyOf(run) == key
  end) },
  { '^retrying$', 'zset', entry = runsFor(Run.isOpen) },
  { '^timers$', 'zset', entry = runsFor(Run.isTimed) },
  { '^expiry$', 'zset', entry = runsFor(Run.isFinished) },
  { '^leases$', 'zset', entry = function(key, id)
    Task.listedIn(key, id, 'lease')
  end },
  { '^parked:(.*)', 'zset', entry = function(key, id, waitKey)
    Task.listedIn(key, id, 'parked', waitKey)
  end },
  { '^active:', 'set', entry = checkHolder },
  { '^holders:', 'set', entry = checkHolder },
  { '^family:(.*)', 'hash', whole = function(_, origin)
    local schedule, seconds = origin:match('^(.*)%-(%d+)$')
    local like = Run.get(origin) or schedule and { schedule = schedule, scheduledAt = seconds * 1000 }
    if like then
      RunIntegrity.checkChain(origin, like)
    end
  end },
  { '^debounces$', 'hash', entry = byId(DebounceKey.get) },
  { '^key:(.*)', 'string', whole = function(_, name)
    EnqueueKey.ensureExpiry(name)
  end },
  { '^key%-pointers$', 'hash', entry = byId(KeyPointer.mend) },
  { '^key%-pointers:checks$', 'zset', entry = byId(KeyPointer.mend) },
  { '^key%-reservation:', 'string' },

  { '^relay:(.*)', 'zset', whole = function(_, outbox)
    Entries.ensure(Relay.OUTBOXES, outbox, 0, true)
  end },

  { '^groups$', 'hash', entry = byId(GroupIntegrity.checkRecord) },
  { '^backlog:([^:]+:[^:]+:.+)', 'zset', entry = function(_, member, rest)
    local part, id = rest:match('^([^:]+):(.*)')
    GroupIntegrity.listed(Group.edit(Group.split(id)), part, member)
  end },
  { '^rotation:([^:]+:%d+)$', 'zset', entry = function(key, name, rest)
    local queue, digits = Group.split(rest)
    local priority = tonumber(digits) --[[@as integer]]
    local isUngrouped = name == Rotation.UNGROUPED
    if not isUngrouped and (Group.find(queue, name) or {}).turn ~= priority then
      Entries.drop(key, name)
    end
    Rotation.dropIfEmpty(queue, priority)
  end },
  { '^rotations:(.*)', 'zset', entry = function(key, member, queue)
    if member:find('^%d+$') then
      Rotation.dropIfEmpty(queue, tonumber(member) --[[@as integer]])
    else
      Entries.drop(key, member)
    end
  end },
  { '^group%-timers:(.*)', 'zset', entry = groupsWith('wakeAt') },
  { '^group%-sizes:(.*)', 'zset', entry = groupsWith('size') },
  { '^group%-pauses:(.*)', 'zset', entry = groupsWith('paused') },
  { '^group%-expiry$', 'zset', entry = function(key, id)
    if not (Group.get(id) or {}).expiresAt then
      Entries.drop(key, id)
    end
  end },

  { '^schedules$', 'hash', entry = checkSchedule },
  { '^definitions$', 'hash', entry = checkSchedule, again = function(_, name)
    -- The first walk has rebuilt every schedule whose owner is known.
    if not ScheduleIntegrity.check(name) then
      ScheduleIntegrity.setAsideDefinition(name, 'inconsistent')
    end
  end },
  { '^names$', 'zset', entry = checkSchedule },
  { '^due$', 'zset', entry = checkSchedule },
  { '^trails$', 'hash', entry = byId(Watermarks.get) },
  { '^tombstones$', 'hash', entry = byId(Watermarks.ofRemoved) },
  { '^rules$', 'hash', entry = byId(PastRules.of) },
  { '^halted$', 'zset', entry = function(key, name)
    if not (Schedule.get(name) or {}).halted then
      Entries.drop(key, name)
    end
  end },
  { '^owned:(.*)', 'set', entry = function(key, name, owner)
    local schedule = Schedule.get(name)
    if not schedule and Schedule.exists(name) then
      Damage.note('lost', Call.key('schedules'), name)
      ScheduleIntegrity.rebuild(name, owner)
    elseif not schedule or schedule.owner ~= owner then
      Entries.dropMember(key, name)
    end
  end },
  { '^users:', 'set', entry = function(key, name)
    if not Schedule.exists(name) then
      Entries.dropMember(key, name)
    end
  end },
  { '^downstream:schedules:(.*)', 'zset', entry = function(key, name, upstream)
    if Partitions.ofSchedule(name) == Partitions.own and not Schedule.exists(name) then
      Entries.drop(key, name)
    end
    Downstream.review(upstream)
  end },
  { '^downstream:waiters:(.*)', 'zset', whole = function(key, upstream)
    if not Schedule.exists(upstream) then
      Damage.note('stray', key)
      Writes.add({ 'DEL', key })
    end
  end },
  { '^downstream:order:(.*)', 'zset', whole = function(_, upstream)
    Downstream.review(upstream)
  end },
  { '^downstream:results:(.*)', 'hash', entry = function(_, tick, upstream)
    Entries.ensure(Call.key('downstream', 'order', upstream), tick, 0, true)
    Downstream.review(upstream)
  end },
  { '^referents$', 'hash', entry = byId(CalendarsAndWindows.ensureTagged) },
  { '^referents:tag:', 'set', entry = function(key, id)
    if not CalendarsAndWindows.get(id) then
      Damage.note('lost', Call.key('referents'), id)
      Entries.dropMember(key, id)
    end
  end },

  { '^stats$', 'hash', entry = function(_, name)
    if Stats.latest(name) then
      checkStatsListed(name)
    end
  end },
  { '^stats:expiry$', 'zset' },
  { '^stats:%w+:(.*)', 'zset', entry = Stats.readBucket, whole = function(_, name)
    checkStatsListed(name)
  end },

  { '^failing$', 'hash', entry = checkIncident },
  { '^failing:order$', 'zset', entry = checkIncident },
  { '^workers$', 'hash', entry = function(_, id)
    -- Reading them sets aside any that is damaged.
    Workers.all()
    if Hash.has(Workers.KEY, id) then
      Entries.ensure(Workers.EXPIRY, id, Call.now, true)
    end
  end },
  { '^processes$', 'hash', entry = function(_, id)
    Entries.ensure(Processes.LEASES, id, Call.now, true)
  end },
}

-- The keys of which only the type is checked. No name matches two of these.
-- stylua: ignore
for kind, patterns in pairs({
  zset = {
    'queues', 'stalled', 'removals', 'outbox', 'producers', 'expiry:', 'tombstones:', 'workers:', 'processes:',
    'successes:', 'roster:leases:', 'relay$',
  },
  hash = {
    'audit', 'cutovers', 'overrides', 'conditions', 'receipts:', 'referents:', 'roster:replicas:', 'roster:versions',
    'imports', 'relay%-numbers',
  },
  string = { 'revision', 'fence', 'producer$', 'events:', 'receipt:', 'session:' },
  set = { 'unplaced:', 'roster:graced:' },
  list = { 'edits:', 'alerts$' },
  stream = { 'events$' },
}) do
  for _, pattern in ipairs(patterns) do
    RULES[#RULES + 1] = { '^' .. pattern, kind }
  end
end

local Layout = {}

---@param name string A key's, without the partition's prefix.
---@return KeyRule?, string? # With the part of the name that the rule captures.
function Layout.ruleFor(name)
  local queue, rest, kind = Inspect.readKeyName(name)
  if queue then
    return ruleInQueue(queue, rest, kind)
  end
  for _, rule in ipairs(RULES) do
    local part = name:match(rule[1])
    if part then
      return rule, part
    end
  end
end

return Layout
