-- Opens a new run that does an earlier run's work again. The earlier run keeps its outcome.
--
--   in   id, by, of, force?, fromScratch?, template? (the schedule's, for a skipped tick, which has no work stored)
--   out  nothing, or why not: missing, stretch, removed, succeeded, unfinished or children

local Retries = require('lifecycle.retries')
local Edits = require('model.edits')
local Run = require('model.run')
local Script = require('storage.script')

---@param input { id: string, by: string, of: string, force?: boolean, fromScratch?: boolean, template?: Template }
return Script.run(function(input)
  Script.addsWork()
  local old = Run.get(input.of)
  if not old then
    return 'missing'
  end
  local refusal = Retries.refusal(old, input.force, input.template)
  if refusal then
    return refusal
  end
  Edits.note(old.schedule, input.by, { action = 'retried', run = old.id })
  Retries.open(input.id, old, input.template, input.fromScratch)
end)
