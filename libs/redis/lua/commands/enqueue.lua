-- Opens runs and adds their jobs, but for those whose key is taken.
--
--   in   runs, token? (a new one, if any run has a key and there are several partitions)
--   out  for each: true for a new run with the id given, or the id of the run that stands for it;
--        or { undecided }, with no run opened, if this partition does not own all of their keys

local fastEnqueue = require('fast-path.enqueue')
local Script = require('storage.script')

---@param input { runs: RunRequest[], token?: string }
return Script.run(function(input)
  Script.addsWork()
  return fastEnqueue(input) or require('lifecycle.enqueue')(input)
end)
