-- When the sweep next has something to do.

local Expiry = require('model.expiry')
local Queues = require('model.queues')
local Removals = require('model.removals')
local Rotation = require('model.rotation')
local Stats = require('model.stats')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local DueWork = {}

-- Each holds what the sweep is to do, by when.
local SETS = {
  Transitions.LEASES,
  Call.key('timers'),
  Workers.EXPIRY,
  Removals.KEY,
  Expiry.RUNS,
  Expiry.INDEXES,
  Queues.EMPTYING,
  Rotation.EXPIRY,
  Stats.EXPIRY,
  Call.key('tombstones', 'expiry'),
  Call.key('outbox'),
}

---@return boolean
function DueWork.exists()
  for _, key in ipairs(SETS) do
    if SortedSet.upTo(key, Call.now, 1)[1] then
      return true
    end
  end
  return false
end

---@return number?
function DueWork.nextAt()
  local earliest
  for _, key in ipairs(SETS) do
    local at = SortedSet.lowestScore(key)
    earliest = at and math.min(earliest or at, at) or earliest
  end
  return earliest
end

return DueWork
