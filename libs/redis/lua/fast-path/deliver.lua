-- Opens the runs of an entry from the relay, if they are plain.

local fastEnqueue = require('fast-path.enqueue')
local Relay = require('model.relay')
local Run = require('model.run')
local Writes = require('storage.writes')

---@param json string
---@return table # The input of commands/enqueue.lua. It throws unless all of the runs are new.
local function newRunsIn(json)
  local input, ids = cjson.decode(json), {}
  for index, request in ipairs(input.runs) do
    ids[index] = request.id
  end
  for _, record in ipairs(Writes.readMany('HMGET', Run.key, ids)) do
    assert(not record)
  end
  return input
end

---@param entries Entry[]
---@return any # Nothing if they are for the general path.
return function(entries)
  if #entries == 1 and entries[1]:find('^%d+ {') then
    local areNew, input = pcall(newRunsIn, (select(2, Relay.split(entries[1]))))
    return areNew and fastEnqueue(input)
  end
end
