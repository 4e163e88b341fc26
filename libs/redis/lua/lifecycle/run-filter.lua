-- Whether a run is one that a query asks for.

local AttemptLog = require('model.attempt-log')
local Run = require('model.run')
local Values = require('storage.values')

local NONE = Values.NONE

---@class Filter See RunFilter in scripts/runs.ts.
---@field schedule? string
---@field job? string
---@field queue? string
---@field group? string
---@field parent? string
---@field state? string
---@field labels? table<string, string>
---@field error? string
---@field since? number
---@field through? number `until` is a keyword.
---@field unfinished? boolean
---@field withoutUpcoming? boolean

---@param run Run
---@param labels? table<string, string>
---@return boolean
local function hasLabels(run, labels)
  for label, value in pairs(labels or NONE) do
    if (run.labels or NONE)[label] ~= value then
      return false
    end
  end
  return true
end

---@param run Run
---@param text string
---@return boolean
local function hasError(run, text)
  local latest = AttemptLog.latest(run)
  return latest ~= nil and type(latest.error) == 'string' and latest.error:find(text, 1, true) ~= nil
end

---@param run Run
---@param filter Filter
---@return boolean
return function(run, filter)
  local state, at = Run.shownState(run), run.finishedAt or Run.due(run)
  return run.schedule == (filter.schedule or run.schedule)
    and run.job == (filter.job or run.job)
    and run.queue == (filter.queue or run.queue)
    and run.group == (filter.group or run.group)
    and run.parent == (filter.parent or run.parent)
    and state == (filter.state or state)
    and at >= (filter.since or at)
    and at <= (filter.through or at)
    and not (filter.unfinished and run.finishedAt)
    and not (filter.withoutUpcoming and run.schedule and state == 'scheduled')
    and hasLabels(run, filter.labels)
    and (not filter.error or hasError(run, filter.error))
end
