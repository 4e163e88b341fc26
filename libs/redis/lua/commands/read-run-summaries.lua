-- Reads the latest runs of several schedules, in short.
--
--   in   names, from, to?, limit
--   out  for each name, newest first: [{ id, at, dueAt?, state, reason?, count?, through? }]

local Indexes = require('model.indexes')
local Run = require('model.run')
local Call = require('storage.call')
local Script = require('storage.script')
local Values = require('storage.values')
local Writes = require('storage.writes')

---@param name string
---@param from number
---@param to? number
---@param limit integer
---@return table[]
local function summariesOf(name, from, to, limit)
  local found = {}
  for _, bucket in ipairs(Indexes.BUCKETS) do
    local index = Indexes.ofSchedule(bucket, name)
    -- A tick that is moved to an earlier day ends before its own time.
    local latest = (bucket == 'succeeded' or bucket == 'failed') and math.huge or Call.now
    latest = math.min(latest, to or math.huge)
    local last = latest < math.huge and Values.digits(latest) or '+inf'
    local flat = Writes.read('ZREVRANGEBYSCORE', index, last, from, 'WITHSCORES', 'LIMIT', 0, limit)
    for position = 1, #flat, 2 do
      found[#found + 1] = { id = flat[position], at = tonumber(flat[position + 1]), index = index }
    end
  end
  table.sort(found, function(a, b)
    return a.at > b.at
  end)

  local summaries = {}
  for position = 1, math.min(#found, limit) do
    local run = Run.listedIn(found[position].index, found[position].id)
    summaries[#summaries + 1] = run
      and {
        id = run.id,
        at = run.scheduledAt,
        dueAt = run.dueAt,
        state = Run.shownState(run),
        reason = run.reason,
        count = run.count,
        through = run.through,
      }
  end
  return summaries
end

---@param input { names: string[], from: number, to?: number, limit: integer }
return Script.run(function(input)
  local all = {}
  for position, name in ipairs(input.names) do
    all[position] = summariesOf(name, input.from, input.to, input.limit)
  end
  return all
end)
