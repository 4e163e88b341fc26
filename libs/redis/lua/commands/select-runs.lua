-- Like scan-runs, but reads only what a bulk action needs to know of each run.
--
--   in   a Query
--   out  { runs: [{ id, at, kind?, schedule?, state, reason? }], last? (as in scan-runs) }

local Search = require('lifecycle.search')
local Script = require('storage.script')

---@param query Query
return Script.run(function(query)
  local page, looked = {}, 0
  for position, run in Search.candidates(query) do
    looked = looked + 1
    page[#page + 1] = run
      and {
        id = run.id,
        at = position.at,
        kind = run.kind,
        schedule = run.schedule,
        state = run.state,
        reason = run.reason,
      }
    if looked == Search.MAX_LOOKED_AT then
      return { runs = page, last = position }
    end
  end
  return { runs = page }
end)
