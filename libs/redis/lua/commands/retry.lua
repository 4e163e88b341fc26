-- Opens a new run that does an earlier run's work again. The earlier run keeps its outcome.
--
--   in   id, by, of, force?, template? (the schedule's, for a skipped tick, which has no work stored)
--   out  nothing, or why not: missing, stretch, removed, succeeded or unfinished

local Runs = require('lifecycle.runs')
local Edits = require('model.edits')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { id: string, by: string, of: string, force?: boolean, template?: Template }
return Script.run(function(input)
  Script.addsWork()
  local old = Run.get(input.of)
  if not old then
    return 'missing'
  elseif old.through and old.count ~= 1 then
    return 'stretch'
  end
  local source = Run.work(old) and old or input.template
  local work = Run.work(old) or source and source.work
  if not source or not work then
    return 'removed'
  end
  local objection = not input.force and RetryChain.objection(old.id, old)
  if objection then
    return objection
  end
  Edits.note(old.schedule, input.by, { action = 'retried', run = old.id })
  Runs.openRetry(Run.new(input.id, old.scheduledAt, source, old.schedule), work, old.id, old)
end)
