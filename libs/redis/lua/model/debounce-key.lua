-- A debounce key has at most one unstarted run, which each enqueue replaces, and one started run.

local Run = require('model.run')
local Task = require('model.task')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Set = require('storage.set')
local Values = require('storage.values')

local KEYS_IN_USE = Call.key('debounces')

---@class DebounceKey
---@field waiting? string
---@field since? number When the first of the enqueues that the waiting run stands for came.
---@field started? string

local DebounceKey = {}

---@param run Run
---@return 'started'|'waiting'
local function roleOf(run)
  return run.attempts > 0 and 'started' or 'waiting'
end

---@param name string
---@param entry DebounceKey
function DebounceKey.set(name, entry)
  Hash.set(KEYS_IN_USE, name, (entry.waiting or entry.started) and cjson.encode(entry) or nil)
end

-- A run that is lost or over is taken out, or its follow-up would wait for ever.
---@param name string
---@return DebounceKey
function DebounceKey.get(name)
  local entry = Json.get(KEYS_IN_USE, name, Values.NONE) or {}
  for _, role in ipairs({ 'waiting', 'started' }) do
    local run = entry[role] and Run.get(entry[role])
    if entry[role] and not (run and Run.isOpen(run) and roleOf(run) == role) then
      Damage.note('inconsistent', KEYS_IN_USE, name)
      entry[role] = nil
      DebounceKey.set(name, entry)
    end
  end
  return entry
end

-- The set of the tasks of its started runs, which outlast those runs until their leases end.
---@param name string
---@return string
function DebounceKey.holdersKey(name)
  return Call.key('holders', 'debounce', name)
end

-- Whether a new run would replace another, or have to wait for one.
---@param name string
---@return boolean
function DebounceKey.isHeld(name)
  local entry = DebounceKey.get(name)
  if entry.waiting or entry.started then
    return true
  end
  for _, id in ipairs(Set.members(DebounceKey.holdersKey(name))) do
    if Task.get(id) then
      return true
    end
  end
  return false
end

-- Makes sure that an open run's key knows of it, unless another has taken its place.
---@param run Run
function DebounceKey.ensure(run)
  local entry = run.debounce and DebounceKey.get(run.debounce)
  if entry and not entry[roleOf(run)] then
    Damage.note('lost', KEYS_IN_USE, run.debounce)
    entry[roleOf(run)], entry.since = run.id, entry.since or Call.now
    DebounceKey.set(run.debounce, entry)
  end
end

---@param run Run
function DebounceKey.noteStarted(run)
  if run.debounce then
    DebounceKey.set(run.debounce, { started = run.id })
  end
end

---@param run Run
function DebounceKey.noteClosed(run)
  local entry = run.debounce and DebounceKey.get(run.debounce)
  if entry and entry[roleOf(run)] == run.id then
    entry[roleOf(run)] = nil
    DebounceKey.set(run.debounce, entry)
  end
end

return DebounceKey
