-- Says what is known of past ticks, and opens a run for each whose work has not been done.
--
--   out  for each tick { standing, runs }, false if there is no such schedule, or 'changed' if it has another rule
--        standing  succeeded, unfinished, unknown or missing
--        runs      whether it gets a run, or would but for `dryRun`

local Runs = require('lifecycle.runs')
local standingOf = require('lifecycle.standing')
local Edits = require('model.edits')
local Run = require('model.run')
local Schedule = require('model.schedule')
local Steps = require('model.steps')
local Script = require('storage.script')

---@class BackfilledTick: PastTick
---@field id string For its run.

---@class BackfillInput
---@field name string
---@field ruleSince? number As the caller read it.
---@field by string
---@field template Template
---@field ticks BackfilledTick[]
---@field runIf Standing[] The standings of the ticks to run.
---@field dryRun? boolean

---@param schedule Schedule
---@param tick BackfilledTick
---@param template Template
---@param own? Run
local function open(schedule, tick, template, own)
  local run = Run.new(tick.id, tick.at, template, schedule.name)
  run.previous = not tick.uncertain and tick.previous or nil
  -- To backfill work that has succeeded is to ask for it again.
  local fromScratch = own ~= nil and Steps.latestOf(own).state == 'succeeded'
  Runs.openRetry(run, template.work, Schedule.tickId(schedule.name, tick.at), own, fromScratch)
  if tick.at <= schedule.createdAt then
    schedule.backfilled = math.max(schedule.backfilled or 0, tick.at)
    Schedule.save(schedule)
  end
end

---@param input BackfillInput
return Script.run(function(input)
  if not input.dryRun then
    Script.addsWork()
  end
  local schedule = Schedule.get(input.name)
  if not schedule or schedule.ruleSince ~= input.ruleSince then
    return schedule and 'changed' or false
  end
  local answers, opened, wanted = {}, 0, {}
  for _, standing in ipairs(input.runIf) do
    wanted[standing] = true
  end
  for index, tick in ipairs(input.ticks) do
    local standing, own = standingOf(input.name, tick)
    answers[index] = { standing = standing, runs = wanted[standing] == true }
    if answers[index].runs and not input.dryRun then
      open(schedule, tick, input.template, own)
      opened = opened + 1
    end
  end
  if opened > 0 then
    Edits.note(input.name, input.by, { action = 'backfilled', count = opened })
  end
  return answers
end)
