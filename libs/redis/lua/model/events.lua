-- Changes of state, for subscribers. They are written only while someone has lately asked for them,
-- as one numbered entry a call, so that a reader can tell when it has missed some.

local Run = require('model.run')
local Call = require('storage.call')
local Text = require('storage.text')
local Writes = require('storage.writes')

local ENTRIES_KEPT = '10000'
local LISTENING_MS = 60000

local STREAM, COUNT, WANTED = Call.key('events'), Call.key('events', 'count'), Call.key('events', 'wanted')

local Events = {}

---@type table[], boolean?
local pending, listening = {}, nil

---@return boolean
function Events.areWanted()
  if listening == nil then
    listening = Text.get(WANTED) ~= nil
  end
  return listening
end

---@param run Run
function Events.note(run)
  if listening ~= false and Events.areWanted() then
    pending[#pending + 1] = {
      id = run.id,
      schedule = run.schedule,
      job = run.job,
      state = Run.shownState(run),
      reason = run.reason,
      attempts = run.attempts,
      at = Call.now,
    }
  end
end

-- The entries after a number, and the latest number.
---@param after? integer
---@param limit integer
---@return { number: integer, events: string }[], number
function Events.read(after, limit)
  Text.set(WANTED, '1', LISTENING_MS)
  local entries = {}
  for index, entry in ipairs(after and Writes.read('XRANGE', STREAM, after + 1, '+', 'COUNT', limit) or {}) do
    entries[index] = { number = tonumber(entry[1]:match('^%d+')), events = entry[2][2] }
  end
  return entries, tonumber(Text.get(COUNT)) or 0
end

Writes.beforeCommit(function()
  if pending[1] then
    -- Redis would refuse a number that is not above the stream's last.
    if not tonumber(Text.get(COUNT)) then
      Writes.add({ 'DEL', STREAM })
    end
    Writes.expect(STREAM, 'stream')
    Writes.add({
      'XADD',
      STREAM,
      'MAXLEN',
      '~',
      ENTRIES_KEPT,
      Text.increment(COUNT) .. '-0',
      'events',
      cjson.encode(pending),
    })
    Writes.add({ 'PEXPIRE', STREAM, tostring(LISTENING_MS) })
  end
end)

return Events
