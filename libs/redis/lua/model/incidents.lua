-- A schedule or job has an incident from a failed run until its next success, which for a schedule must
-- be of that tick or a later one. There is one alert when it opens, and one when it ends.

local Alerts = require('model.alerts')
local Schedule = require('model.schedule')
local Call = require('storage.call')
local Entries = require('storage.entries')
local Hash = require('storage.hash')
local Json = require('storage.json')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

local QUIET_MS = 24 * 3600 * 1000

local FAILING, ORDER = Call.key('failing'), Call.key('failing', 'order')

---@class Incident
---@field kind 'RunFailed'
---@field schedule? string
---@field job? string
---@field since number
---@field count integer
---@field run? string The latest that failed.
---@field reason? string
---@field tick? number The latest `scheduledAt` of a schedule's failed runs.
---@field told? boolean Whether there has been an alert.
---@field endedBy? string

---@alias IncidentSubject { schedule?: string, job?: string, id?: string, scheduledAt?: number }

local Incidents = {}

---@type boolean?
local anyOpen

---@param subject IncidentSubject
---@return string
local function fieldOf(subject)
  return subject.schedule and 'schedule:' .. subject.schedule or 'job:' .. subject.job
end

---@param field string
---@return Incident?
local function get(field)
  return Json.get(FAILING, field, { since = 'number', count = 'number' })
end

-- Whether any of them had an incident when this call began.
---@param subjects IncidentSubject[]
---@return boolean
function Incidents.anyAmong(subjects)
  local fields = {}
  for index = 1, #subjects do
    fields[index] = fieldOf(subjects[index])
  end
  for _, stored in ipairs(Writes.readMany('HMGET', FAILING, fields)) do
    if stored then
      return true
    end
  end
  return false
end

---@param run Run
function Incidents.failed(run)
  if run.schedule and not Schedule.exists(run.schedule) then
    return
  end
  local field = fieldOf(run)
  local incident = get(field)
    or { kind = 'RunFailed', schedule = run.schedule, job = run.job, since = Call.now, count = 0 }
  incident.run, incident.reason, incident.count = run.id, run.reason, incident.count + 1
  incident.tick = run.schedule and math.max(tonumber(incident.tick) or 0, run.scheduledAt)
  incident.told = incident.told or Alerts.add('firing', incident)
  Hash.set(FAILING, field, cjson.encode(incident))
  SortedSet.add(ORDER, field, Call.now)
  anyOpen = true
end

-- After Redis's clock has been set back, the tick that failed says nothing about what is old.
---@param subject IncidentSubject
---@param incident Incident
---@return boolean
local function isOlderWork(subject, incident)
  return (subject.scheduledAt or math.huge) < (tonumber(incident.tick) or 0) and incident.since <= Call.now
end

---@param subject IncidentSubject A run that has succeeded, or a schedule that was removed.
function Incidents.resolve(subject)
  if anyOpen == nil then
    anyOpen = redis.call('EXISTS', FAILING) == 1
  end
  local incident = anyOpen and get(fieldOf(subject))
  if incident and not isOlderWork(subject, incident) then
    Hash.set(FAILING, fieldOf(subject), nil)
    SortedSet.remove(ORDER, fieldOf(subject))
    incident.endedBy = subject.id
    if incident.told then
      Alerts.add('resolved', incident)
    end
  end
end

-- A job is never removed, so its incident ends when its latest failure has left history.
---@param run Run
function Incidents.expired(run)
  local incident = run.state == 'failed' and not run.schedule and get(fieldOf(run))
  if incident and incident.run == run.id and Call.now - run.finishedAt >= QUIET_MS then
    Incidents.resolve({ job = run.job })
  end
end

---@param field string
function Incidents.check(field)
  local incident = get(field)
  if incident then
    Entries.ensure(ORDER, field, incident.since, true)
  else
    Entries.drop(ORDER, field)
  end
end

---@param limit integer
---@return { count: integer, first: Incident[] }
function Incidents.latest(limit)
  local first = {}
  for _, field in ipairs(SortedSet.latest(ORDER, math.huge, limit)) do
    first[#first + 1] = get(field) or Entries.drop(ORDER, field)
  end
  return { count = SortedSet.count(ORDER), first = first }
end

return Incidents
