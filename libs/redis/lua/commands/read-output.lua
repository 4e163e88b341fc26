-- Reads the output of a run's attempts.
--
--   in   id, after { [attempt]: the last line already read }
--   out  { ended, attempts: [{ attempt, lines }] }, or nothing if there is no such run

local AttemptLog = require('model.attempt-log')
local Run = require('model.run')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')

---@param input { id: string, after: table<string, integer> }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run then
    return nil
  end
  local ended, attempts = run.finishedAt ~= nil, {}
  for index, entry in ipairs(AttemptLog.entries(run)) do
    local from = (input.after[tostring(entry.attempt)] or 0) + 1
    local lines = SortedSet.range(AttemptLog.outputKey(run.id, entry.attempt), from, math.huge, SortedSet.ALL)
    attempts[index] = { attempt = entry.attempt, lines = lines }
    ended = ended and entry.finishedAt ~= nil
  end
  return { ended = ended, attempts = attempts }
end)
