-- Reads the output of a run's attempts.
--
--   in   id, after { [attempt]: the last line already read }
--   out  { ended, attempts: [{ attempt, lines }] }, or nothing if there is no such run

local run = Run.get(input.id)
if not run then
  return nil
end

local ended, attempts = run.finishedAt ~= nil, {}
for _, entry in ipairs(Journal.entries(run)) do
  local after = '(' .. (input.after[tostring(entry.attempt)] or 0)
  local lines = call('ZRANGEBYSCORE', Journal.outputKey(run.id, entry.attempt), after, '+inf')
  attempts[#attempts + 1] = { attempt = entry.attempt, lines = lines }
  ended = ended and entry.finishedAt ~= nil
end
return { ended = ended, attempts = attempts }
