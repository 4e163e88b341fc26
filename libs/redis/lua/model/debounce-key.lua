-- A debounce key has at most one unstarted run, which each enqueue replaces, and one started run.

local Call = require('storage.call')
local Hash = require('storage.hash')
local Values = require('storage.values')

local KEYS_IN_USE = Call.key('debounces')

---@class DebounceKey
---@field waiting? string
---@field since? number When the first of the enqueues that the waiting run stands for came.
---@field started? string

local DebounceKey = {}

---@param name string
---@return DebounceKey
function DebounceKey.get(name)
  return Values.decode(Hash.get(KEYS_IN_USE, name)) or {}
end

---@param name string
---@param entry DebounceKey
function DebounceKey.set(name, entry)
  Hash.set(KEYS_IN_USE, name, (entry.waiting or entry.started) and cjson.encode(entry) or nil)
end

---@param run Run
function DebounceKey.noteStarted(run)
  if run.debounce then
    DebounceKey.set(run.debounce, { started = run.id })
  end
end

---@param run Run
function DebounceKey.noteClosed(run)
  if run.debounce then
    local entry = DebounceKey.get(run.debounce)
    entry[entry.started == run.id and 'started' or 'waiting'] = nil
    DebounceKey.set(run.debounce, entry)
  end
end

return DebounceKey
