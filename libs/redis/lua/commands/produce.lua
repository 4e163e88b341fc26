-- Writes a producer's plans and adds their jobs, if it still holds the lease. A plan made before an
-- edit is dropped.
--
--   out  false if the lease is lost

local CatchUp = require('lifecycle.catch-up')
local Ticks = require('lifecycle.ticks')
local ProducerLease = require('model.producer-lease')
local Schedule = require('model.schedule')
local Script = require('storage.script')
local Writes = require('storage.writes')

---@class Production A plan with its template, or why there is none and when to try again.
---@field name string
---@field revision integer
---@field plan? Plan
---@field template? Template
---@field halted? string
---@field retryAt? number

---@param input { token: string, plans: Production[] }
return Script.run(function(input)
  -- If it is refused the cursor stays, and catch-up decides about these ticks later.
  Writes.needMemory()
  if not ProducerLease.isHeldBy(input.token) then
    return false
  end
  for _, entry in ipairs(input.plans) do
    local schedule, plan = Schedule.get(entry.name), entry.plan
    if schedule and schedule.revision == entry.revision and (not plan or plan.from == schedule.cursor) then
      Schedule.halt(schedule, entry.halted)
      if plan then
        Ticks.follow(schedule, plan, entry.template)
      end
      Schedule.save(schedule)
      Schedule.wakeAt(entry.name, plan and plan.wakeAt or entry.retryAt)
      CatchUp.apply(entry.name)
    end
  end
  return true
end)
