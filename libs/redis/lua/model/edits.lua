-- What was done to each schedule, and by whom, newest first.

local constants = require('constants')
local Schedule = require('model.schedule')
local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local KEPT = 100
local MAX_RUNS_NAMED = 10
local KEPT_AFTER_REMOVAL_MS = constants.DEFAULTS.ttlSecondsAfterFinished * 1000

---@class Edit See EditEntry in history.ts.
---@field action string
---@field run? string
---@field count? integer
---@field at? number
---@field by? string

local Edits = {}

-- A first creation is left out, as the schedule's own record has its time.
---@param name? string The schedule's, if the change was to one.
---@param by string
---@param edit Edit
function Edits.note(name, by, edit)
  local list = name and Call.key('edits', name)
  if not name or not list or edit.action == 'created' and redis.call('PTTL', list) < 0 then
    return
  end
  edit.at, edit.by = Call.now, by
  Writes.expect(list, 'list')
  Writes.add({ 'LPUSH', list, cjson.encode(edit) })
  Writes.add({ 'LTRIM', list, '0', Values.digits(KEPT - 1) })
  if edit.action == 'created' then
    Writes.add({ 'PERSIST', list })
  elseif edit.action == 'removed' or not Schedule.exists(name) then
    Writes.add({ 'PEXPIRE', list, Values.digits(KEPT_AFTER_REMOVAL_MS) })
  end
end

-- Many runs of one schedule share an entry, or they would push out all its other edits.
---@param runs Run[]
---@param by string
---@param action 'cancelled'|'retried'
function Edits.noteRuns(runs, by, action)
  local counts = {}
  for _, run in ipairs(runs) do
    if run.schedule then
      counts[run.schedule] = (counts[run.schedule] or 0) + 1
    end
  end
  for _, run in ipairs(runs) do
    if run.schedule and counts[run.schedule] <= MAX_RUNS_NAMED then
      Edits.note(run.schedule, by, { action = action, run = run.id })
    end
  end
  for name, count in pairs(counts) do
    if count > MAX_RUNS_NAMED then
      Edits.note(name, by, { action = action, count = count })
    end
  end
end

-- The entries as JSON, and whether older ones may have been dropped.
---@param name string
---@return string[], boolean
function Edits.read(name)
  local entries = Writes.read('LRANGE', Call.key('edits', name), 0, -1)
  return entries, #entries >= KEPT
end

return Edits
