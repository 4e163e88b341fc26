-- A BullMQ queue of someone else's, from which jobs are moved. It may be on a server with no ledger, so
-- its scripts check no format. Their KEYS[1] is the queue's `meta`, and ARGV[1] the prefix of its keys.

local Call = require('storage.call')
local Writes = require('storage.writes')

---@alias SourceState 'wait'|'paused'|'prioritized'|'delayed'

---@class SourceCursor The last job that was passed over.
---@field id string
---@field offset integer How many jobs had been passed over with it.
---@field score? string

---@class SourceEntry
---@field id string
---@field offset integer Its place in the order in which workers would take them, from 1.
---@field score? string

local Source = { META = KEYS[1] }

---@param state string
---@return boolean
function Source.isList(state)
  return state ~= 'prioritized' and state ~= 'delayed'
end

---@param state SourceState|'active'
---@return integer
function Source.size(state)
  return Writes.read(Source.isList(state) and 'LLEN' or 'ZCARD', Call.prefix .. state)
end

-- Workers may have taken jobs since. If they took the cursor's own, they took those before it too.
---@param state SourceState
---@param after SourceCursor
---@return integer
local function offsetOf(state, after)
  local key = Call.prefix .. state
  if not Source.isList(state) then
    local rank = Writes.read('ZSCORE', key, after.id) == after.score and Writes.read('ZRANK', key, after.id)
    return rank and rank + 1 or Writes.read('ZCOUNT', key, '-inf', '(' .. after.score)
  elseif Writes.read('LINDEX', key, -after.offset) == after.id then
    return after.offset
  end
  local index = Writes.read('LPOS', key, after.id, 'RANK', -1)
  return index and Source.size(state) - index or 0
end

-- The jobs that follow the cursor. Workers take from the tail of a list.
---@param page { state: SourceState, after?: SourceCursor, count: integer }
---@return SourceEntry[]
function Source.entries(page)
  local key, entries = Call.prefix .. page.state, {}
  local first = page.after and offsetOf(page.state, page.after) or 0
  if Source.isList(page.state) then
    local ids = Writes.read('LRANGE', key, -first - page.count, -first - 1)
    for index = 1, #ids do
      entries[index] = { id = ids[#ids + 1 - index], offset = first + index }
    end
  else
    local flat = Writes.read('ZRANGE', key, first, first + page.count - 1, 'WITHSCORES')
    for index = 1, #flat / 2 do
      entries[index] = { id = flat[2 * index - 1], score = flat[2 * index], offset = first + index }
    end
  end
  return entries
end

-- Takes jobs out of a state's list or set.
---@param state SourceState
---@param entries SourceEntry[]
---@param mark string Text that is no job's id.
function Source.unlist(state, entries, mark)
  local key, isList = Call.prefix .. state, Source.isList(state)
  for _, entry in ipairs(entries) do
    Writes.add(isList and { 'LSET', key, tostring(-entry.offset), mark } or { 'ZREM', key, entry.id })
  end
  -- An LREM for each job would walk past all the jobs that stay, each time.
  if isList then
    Writes.add({ 'LREM', key, tostring(-#entries), mark })
  end
end

-- The frame of a script: decide, and write last.
---@param decide fun(input: any): any
---@return string[] # As RawReply in scripts/run.ts, with no envelope.
function Source.run(decide)
  local result = cjson.encode({ decide(cjson.decode(ARGV[3])) })
  Writes.prepare()
  Writes.commit()
  return { '', result }
end

return Source
