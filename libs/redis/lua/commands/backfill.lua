-- Says what is known of past ticks, and opens a run for each whose work has not been done.
--
--   out  for each tick { standing, runs }, or false if there is no such schedule
--        standing  succeeded, unfinished, unknown (history was trimmed) or missing
--        runs      whether it gets a run, or would but for `dryRun`

local Runs = require('lifecycle.runs')
local Edits = require('model.edits')
local Indexes = require('model.indexes')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Watermarks = require('model.watermarks')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@class BackfillInput
---@field name string
---@field by string
---@field template Template
---@field ticks { at: number, id: string }[] Each with an id for its run.
---@field runIf string[] The standings of the ticks to run.
---@field dryRun? boolean

---@param name string
---@param at number
---@return boolean
local function wasSkipped(name, at)
  local id = SortedSet.latest(Indexes.ofSchedule('other', name), at, 1)[1]
  return id ~= nil and (Run.require(id).through or 0) >= at
end

---@param schedule Schedule
---@param at number
---@param id string
---@param own? Run
---@return string
local function standingOf(schedule, at, id, own)
  local objection = RetryChain.objection(id, own)
  if objection then
    return objection
  elseif at > schedule.cursor then
    -- No producer has reached it, and catch-up is still to decide.
    return 'unfinished'
  elseif own or RetryChain.exists(id) then
    return 'missing'
  end
  local unknown = Watermarks.mayHaveTrimmed(schedule.name, 'again', at)
    or Watermarks.mayHaveTrimmed(schedule.name, 'own', at) and not wasSkipped(schedule.name, at)
  return unknown and 'unknown' or 'missing'
end

---@param input BackfillInput
return Script.run(function(input)
  local schedule = Schedule.get(input.name)
  if not schedule then
    return false
  end
  local answers, opened, wanted = {}, 0, {}
  for _, standing in ipairs(input.runIf) do
    wanted[standing] = true
  end
  for index, tick in ipairs(input.ticks) do
    local id = Schedule.tickId(input.name, tick.at)
    local own = Run.get(id)
    own = own and (not own.through or own.count == 1) and own or nil
    local standing = standingOf(schedule, tick.at, id, own)
    answers[index] = { standing = standing, runs = wanted[standing] == true }
    if answers[index].runs and not input.dryRun then
      Runs.openRetry(Run.new(tick.id, tick.at, input.template, input.name), input.template.work, id, own)
      opened = opened + 1
    end
  end
  if opened > 0 then
    Edits.note(input.name, input.by, { action = 'backfilled', count = opened })
  end
  return answers
end)
