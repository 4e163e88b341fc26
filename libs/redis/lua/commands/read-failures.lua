-- Reads the errors of the newest failed runs that match, in one bounded step.
--
--   in   a Query, with limit
--   out  { runs: [{ id, at, finishedAt, reason, error?, retried? }], more? (if it stopped before the end) }

local Search = require('lifecycle.search')
local AttemptLog = require('model.attempt-log')
local Script = require('storage.script')

---@class FailureQuery: Query
---@field limit integer

---@param query FailureQuery
return Script.run(function(query)
  local page, looked = {}, 0
  for position, run in Search.candidates(query) do
    if looked == Search.MAX_LOOKED_AT or run and #page == query.limit then
      return { runs = page, more = true }
    end
    looked = looked + 1
    if run then
      local latest = AttemptLog.latest(run)
      page[#page + 1] = {
        id = run.id,
        at = position.at,
        finishedAt = run.finishedAt,
        reason = run.reason,
        error = latest and type(latest.error) == 'string' and latest.error or nil,
        retried = run.retriedBy and true or nil,
      }
    end
  end
  return { runs = page }
end)
