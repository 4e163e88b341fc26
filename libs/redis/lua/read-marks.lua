-- Reads the latest runs of several schedules, in short.
--
--   in   names, from, limit
--   out  for each name, newest first: [{ id, at, dueAt?, state, reason?, attempts, count?, through? }]

local function marksOf(name)
  local found = {}
  for _, bucket in ipairs({ 'open', 'succeeded', 'failed', 'other' }) do
    local index = key('runs', bucket, 'schedule', name)
    local flat = call('ZREVRANGEBYSCORE', index, now, input.from, 'WITHSCORES', 'LIMIT', 0, input.limit)
    for position = 1, #flat, 2 do
      found[#found + 1] = { id = flat[position], at = tonumber(flat[position + 1]) }
    end
  end
  table.sort(found, function(a, b)
    return a.at > b.at
  end)

  local marks = {}
  for position = 1, math.min(#found, input.limit) do
    local mark, run = found[position], Run.get(found[position].id)
    mark.dueAt, mark.state, mark.reason, mark.attempts = run.dueAt, run.state, run.reason, run.attempts
    mark.count, mark.through = run.count, run.through
    marks[position] = mark
  end
  return marks
end

local all = {}
for position, name in ipairs(input.names) do
  all[position] = marksOf(name)
end
return all
