-- What the ledger knows of the work of a past tick.

local Indexes = require('model.indexes')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Successes = require('model.successes')
local Watermarks = require('model.watermarks')
local SortedSet = require('storage.sorted-set')

---@alias Standing 'succeeded'|'unfinished'|'unknown'|'missing'

---@class PastTick See PastTick in past.ts.
---@field at number
---@field previous? number The tick before it.
---@field uncertain? true The rule of its time is not known, so its work may have been done for another instant.

---@param name string
---@param at number
---@return boolean
local function wasSkipped(name, at)
  local id = SortedSet.latest(Indexes.ofSchedule('other', name), at, 1)[1]
  local entry = id and Run.get(id)
  return entry ~= nil and (entry.through or 0) >= at
end

---@param marks Watermarks
---@param tick PastTick
---@return boolean
local function isCovered(marks, tick)
  local after, through = Successes.stretchAround(marks, tick.at)
  -- An instant that may not have been a tick could lie between a failure and the success after it.
  return after ~= nil and (not tick.uncertain or through == tick.at or after <= (tick.previous or 0))
end

---@param name string
---@param tick PastTick
---@return Standing
---@return Run? # The tick's own run, if history holds it.
return function(name, tick)
  local at, id, schedule = tick.at, Schedule.tickId(name, tick.at), Schedule.get(name)
  local own = Run.get(id)
  own = own and (not own.through or own.count == 1) and own or nil
  local marks = Successes.marksOf(name)
  local objection = marks and isCovered(marks, tick) and 'succeeded' or RetryChain.objection(id, own)
  if objection then
    return objection, own
  elseif schedule and at > schedule.cursor then
    -- No producer has reached it, and catch-up is still to decide.
    return 'unfinished', own
  end
  local recorded = own or RetryChain.exists(id)
  local unknown = not recorded
    and (
      tick.uncertain
      or not marks
      or Watermarks.isUnknown(marks, 'again', at)
      or Watermarks.isUnknown(marks, 'own', at) and not wasSkipped(name, at)
    )
  return unknown and 'unknown' or 'missing', own
end
