-- From format 1 to format 2, which has more indexes and another encoding of runs. A ledger stays in
-- format 1, which both releases can work on, for as long as processes that know only that are about.

local Audit = require('lifecycle.audit')
local Indexes = require('model.indexes')
local Processes = require('model.processes')
local Run = require('model.run')
local Workers = require('model.workers')
local Call = require('storage.call')
local Format = require('storage.format')
local Hash = require('storage.hash')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local now = Call.now

local RUNS_A_STEP = 500

-- After a longer gap between two looks, nobody can say who was there meanwhile.
local MAX_GAP_MS = 60000

-- Format 1's processes change the ledger first and the queue afterwards. In between, the task is
-- listed here, due for another look in a second.
local Upgrade = { OUTBOX = Call.key('outbox') }

local function restartQuiet()
  Hash.set(Format.key, 'quietSince', Values.digits(now))
end

-- Completes what such a process left half done when it died.
---@param limit integer
function Upgrade.drainOutbox(limit)
  if Format.version == 1 and SortedSet.first(Upgrade.OUTBOX) then
    restartQuiet()
  end
  for _, id in ipairs(SortedSet.upTo(Upgrade.OUTBOX, now, limit)) do
    SortedSet.remove(Upgrade.OUTBOX, id)
    Audit.mend(id)
  end
end

---@param processes { format?: integer }[]
---@return boolean
local function anyOld(processes)
  for _, process in ipairs(processes) do
    if not process.format then
      return true
    end
  end
  return false
end

-- For how long no process of format 1 has been seen.
---@return number
function Upgrade.watch()
  local gap = now - (Hash.get(Format.key, 'watchedAt') or 0)
  if math.abs(gap) > MAX_GAP_MS or anyOld(Workers.all()) or anyOld(Processes.all()) then
    restartQuiet()
  end
  Hash.set(Format.key, 'watchedAt', Values.digits(now))
  return now - Hash.get(Format.key, 'quietSince')
end

-- From here on every change keeps the new indexes, and format 1's scripts refuse to run.
function Upgrade.raise()
  Format.version, Format.indexCursor = 2, '0'
  Hash.set(Format.key, 'version', '2')
  Hash.set(Format.key, 'quietSince', nil)
  Hash.set(Format.key, 'watchedAt', nil)
end

-- Adds some of the runs from before to the new indexes. It is safe to meet a run twice.
function Upgrade.buildIndexes()
  local cursor, page = unpack(Writes.read('HSCAN', Run.key, Format.indexCursor, 'COUNT', RUNS_A_STEP))
  for index = 1, #page, 2 do
    local run = Run.get(page[index])
    if run then
      Indexes.add(run, Run.bucket(run))
    end
  end
  Format.indexCursor = cursor ~= '0' and cursor or nil
  Hash.set(Format.key, 'indexCursor', Format.indexCursor)
end

return Upgrade
