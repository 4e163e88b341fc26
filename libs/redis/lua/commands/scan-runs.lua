-- Reads one page of the runs that match a query, newest first. One call looks at a bounded number.
--
--   in   a Query, with limit, maxBytes and maxLookedAt?
--   out  { runs: [RunView], last? (the position last looked at, unless there are no more) }

local Search = require('lifecycle.search')
local viewOf = require('lifecycle.run-view')
local Script = require('storage.script')

---@class PageQuery: Query
---@field limit integer
---@field maxBytes integer The page ends with the run that goes beyond it.
---@field maxLookedAt? integer

---@param query PageQuery
return Script.run(function(query)
  local page, bytes, looked = {}, 0, 0
  local maxLookedAt = math.min(query.maxLookedAt or math.huge, Search.MAX_LOOKED_AT)
  for position, run in Search.candidates(query) do
    looked = looked + 1
    if run then
      local view = viewOf(run)
      page[#page + 1], bytes = view, bytes + #view.record + #(view.work or '')
      for _, attempt in ipairs(view.attempts) do
        bytes = bytes + #attempt
      end
    end
    if #page == query.limit or bytes > query.maxBytes or looked == maxLookedAt then
      return { runs = page, last = position }
    end
  end
  return { runs = page }
end)
