-- A caller may ask for a result just after history has let the run go, so trimming leaves a receipt
-- for a little while: for any run that somebody awaits, and any whose id was handed to a caller.

local AttemptLog = require('model.attempt-log')
local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local Hash = require('storage.hash')
local Text = require('storage.text')
local Values = require('storage.values')
local Writes = require('storage.writes')

local now = Call.now

local AWAITED_MS = 10 * 60000
local UNCLAIMED_MS = 60000

-- On a busy queue every run leaves an unclaimed receipt, and a key for each would be dear. Those of
-- ten seconds share a hash, which has expired by the time that its number comes round again.
local BATCH_MS = 10000
local BATCHES = UNCLAIMED_MS / BATCH_MS + 2
local CURRENT_BATCH = Call.key('receipts', math.floor(now / BATCH_MS) % BATCHES)

---@class Receipt
---@field state string
---@field reason? string
---@field result? string
---@field resultDropped? true
---@field error? string

local Receipts = {}

-- The usual one, for a handler that returns nothing.
local SUCCESS = { state = 'succeeded' }
local PACKED_SUCCESS = cmsgpack.pack(SUCCESS)

-- How a finished run ended: its state and reason, and the entry of the attempt that decided it.
---@param run Run
---@return Receipt
function Receipts.of(run)
  local first = run.first
  if run.attempts == 1 and not run.reason and first and not (first.result or first.resultDropped) then
    return SUCCESS
  end
  local entries, succeeded, deciding = AttemptLog.entries(run), run.state == 'succeeded', nil
  for index = 1, #entries do
    local entry = entries[index]
    if
      succeeded == not entry.cause
      and entry.cause ~= 'RunFailed'
      and (not deciding or entry.attempt > deciding.attempt)
    then
      deciding = entry
    end
  end
  return {
    state = run.state,
    reason = run.reason,
    result = deciding and deciding.result,
    resultDropped = deciding and deciding.resultDropped,
    error = deciding and deciding.error,
  }
end

---@param run Run
---@return string
local function encode(run)
  local receipt = Receipts.of(run)
  return receipt == SUCCESS and PACKED_SUCCESS or cmsgpack.pack(receipt)
end

---@type boolean?
local full

-- A backlog that drains in a minute would leave all its results behind, which can be far larger.
---@return boolean
local function isFull()
  if full == nil then
    full = Writes.isFull()
  end
  return full
end

-- Gives up those that nobody awaits.
function Receipts.shed()
  for batch = 0, BATCHES - 1 do
    Writes.add({ 'DEL', Call.key('receipts', batch) })
  end
end

---@param run Run
function Receipts.leave(run)
  local isTick = run.schedule and Run.isTickId(run.id)
  local ms = run.awaited and AWAITED_MS or not isTick and run.finishedAt + UNCLAIMED_MS - now or 0
  if ms <= 0 or not run.awaited and isFull() then
    return
  elseif run.awaited or Format.version < 2 then
    Text.set(Call.key('receipt', run.id), encode(run), ms)
  else
    Hash.set(CURRENT_BATCH, run.id, encode(run))
    Hash.expire(CURRENT_BATCH, UNCLAIMED_MS)
  end
end

-- The same for a success at the first attempt, of an enqueued run that nobody awaits.
---@param id string
---@param finishedAt number
---@param result? string
function Receipts.leaveSuccess(id, finishedAt, result)
  if finishedAt + UNCLAIMED_MS > now and not isFull() then
    Hash.set(CURRENT_BATCH, id, result and cmsgpack.pack({ state = 'succeeded', result = result }) or PACKED_SUCCESS)
    Hash.expire(CURRENT_BATCH, UNCLAIMED_MS)
  end
end

---@param id string
---@return Receipt?
function Receipts.get(id)
  local stored = Text.get(Call.key('receipt', id))
  for batch = 0, BATCHES - 1 do
    stored = stored or Hash.get(Call.key('receipts', batch), id)
  end
  local readable, receipt = pcall(cmsgpack.unpack, stored)
  return readable and Values.fits(receipt, { state = 'string' }) and receipt or nil
end

return Receipts
