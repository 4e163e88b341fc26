-- Opens the runs of a batch from a BullMQ queue, if that queue's last batch is still the one that the
-- caller saw. src/bullmq/source/delivery.ts has the whole protocol.
--
--   out  when this ledger was made, the queue's last batch, and whether this call opened the runs

local Runs = require('lifecycle.runs')
local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local Hash = require('storage.hash')
local Script = require('storage.script')
local Writes = require('storage.writes')

local IMPORTS = Call.key('imports')

---@class ImportedRun: Template
---@field id string
---@field work string
---@field at number
---@field isDue boolean Whether it waited in BullMQ, as it must here whatever its producer's clock said.

---@param input { source?: string, batch?: { id: string, after: string, runs: ImportedRun[] } }
return Script.run(function(input)
  Script.addsWork()
  local batch, last = input.batch, Hash.get(IMPORTS, input.source or '') or ''
  if not batch or batch.after ~= last or batch.id == last then
    -- It changes nothing, but lets a full Redis refuse the caller before any job is taken.
    Writes.add({ 'DEL', KEYS[2] })
    return { createdAt = Format.createdAt, last = last, opened = false }
  end
  for _, run in ipairs(batch.runs) do
    Runs.open(Run.new(run.id, run.isDue and math.min(run.at, Call.now) or run.at, run), run.work)
  end
  Hash.set(IMPORTS, input.source, batch.id)
  return { createdAt = Format.createdAt, last = batch.id, opened = true }
end)
