-- Does a run's work again at an operator's request.

local Runs = require('lifecycle.runs')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Steps = require('model.steps')

local BYTES_A_STEP = 4096

local Retries = {}

-- Why a run cannot be retried.
---@param old Run
---@param force? boolean
---@param template? Template The schedule's, for a skipped tick, which has no work stored.
---@return 'stretch'|'removed'|'succeeded'|'unfinished'|'children'|nil
function Retries.refusal(old, force, template)
  if old.through and old.count ~= 1 then
    return 'stretch'
  elseif not template and not Run.hasWork(old) then
    return 'removed'
  end
  -- Until they have ended, the retry could not know which of them to make again.
  return not force and (RetryChain.objection(old.id, old) or Steps.latestOf(old).withChildren and 'children') or nil
end

---@param id string For the new run.
---@param old Run One that has no `refusal`.
---@param template? Template
---@param fromScratch? boolean
---@return integer # About how many bytes it has copied.
function Retries.open(id, old, template, fromScratch)
  local own = Run.work(old)
  local source = own and old or template --[[@as Template]]
  local work = own or source.work --[[@as string]]
  Runs.openRetry(Run.new(id, old.scheduledAt, source, old.schedule), work, old.id, old, fromScratch)
  return #work + (old.steps or 0) * BYTES_A_STEP
end

return Retries
