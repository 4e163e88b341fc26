-- A run as TypeScript reads it; see StoredRun in run-record.ts.

local Gates = require('gates.all')
local AttemptLog = require('model.attempt-log')
local Run = require('model.run')

---@class RunView
---@field record string JSON.
---@field state string
---@field held? Held
---@field work? string If it is too large to be part of the record.
---@field attempts string[] Those after the first, as JSON.

---@param run Run
---@return RunView
return function(run)
  return {
    record = cjson.encode(run),
    state = Run.shownState(run),
    held = Gates.whyHeld(run),
    work = not run.work and Run.work(run) or nil,
    attempts = AttemptLog.laterEntries(run),
  }
end
