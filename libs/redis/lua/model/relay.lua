-- The relay carries what one run has to do to another, which may be in another partition. A script
-- adds to an outbox in the same step as the change that calls for it, and any process then delivers
-- that, in order and exactly once. docs/internals/relay.md says why that holds.

local Partitions = require('model.partitions')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Hash = require('storage.hash')
local Script = require('storage.script')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, now = Values.digits, Call.now

-- These keep one delivery short.
local NOTICES_AN_ENTRY, BYTES_A_DELIVERY = 200, 32 * 1024

-- After this long, an outbox that a process has taken is given to another.
local TAKEN_MS = 2000

-- The number of the latest entry, `to:` each other partition and `from:` each. That from each `keyed:`
-- outbox is followed by the places of those of its runs that have come here.
local NUMBERS = Call.key('relay-numbers')

-- Its kind, and then what lifecycle/deliveries.lua passes to the receiver of that kind. It holds no nil.
---@alias Notice any[]

-- Its number, a space, and JSON: a list of notices, or an object with runs to open.
---@alias Entry string

local Relay = {
  -- The outboxes that have entries, by when each is to be delivered.
  OUTBOXES = Call.key('relay'),
  OWN = digits(Partitions.own),
}

---@param outbox string A partition's number, `keyed`, or `questions:` and a number; see relay.ts.
---@return string
local function keyOf(outbox)
  return Call.key('relay', outbox)
end

-- What this call adds to each outbox, in order: lists of notices, and whole entries as JSON.
---@type table<string, (Notice[]|string)[]>
local added = {}

---@param outbox string
---@param notice any[]
function Relay.sendTo(outbox, notice)
  local entries = added[outbox] or {}
  local last = entries[#entries]
  if type(last) == 'table' and #last < NOTICES_AN_ENTRY then
    last[#last + 1] = notice
  else
    added[outbox], entries[#entries + 1] = entries, { notice }
  end
end

---@param partition integer
---@param notice Notice
function Relay.send(partition, notice)
  Relay.sendTo(digits(partition), notice)
end

-- For a notice that is large, or about many runs, and so gets an entry of its own.
---@param partition integer
---@param notice Notice
function Relay.sendApart(partition, notice)
  local outbox = digits(partition)
  added[outbox] = added[outbox] or {}
  table.insert(added[outbox], cjson.encode({ notice }))
end

---@param outbox string
---@param runs string JSON: the input of commands/enqueue.lua.
function Relay.sendRuns(outbox, runs)
  added[outbox] = added[outbox] or {}
  table.insert(added[outbox], runs)
end

---@param entry Entry
---@return number, string # Its number and its JSON.
function Relay.split(entry)
  local number, start = entry:match('^(%d*) ?()')
  return tonumber(number) or 0, entry:sub(start)
end

-- The entries to deliver next: one with runs to open, or some with notices.
---@param outbox string
---@param after? number
---@return Entry[] entries, number? through
local function nextEntries(outbox, after)
  local entries, bytes = {}, 0
  while bytes < BYTES_A_DELIVERY do
    local from = after and '(' .. digits(after) or '-inf'
    local entry, score = unpack(Writes.read('ZRANGEBYSCORE', keyOf(outbox), from, '+inf', 'WITHSCORES', 'LIMIT', 0, 1))
    local hasRuns = entry and entry:find('^%d+ {')
    if not entry or hasRuns and entries[1] then
      break
    end
    entries[#entries + 1], after, bytes = entry, tonumber(score), hasRuns and math.huge or bytes + #entry
  end
  return entries, after
end

---@param outbox string
---@param through number
local function dropThrough(outbox, through)
  Writes.expect(keyOf(outbox), 'zset')
  Writes.add({ 'ZREMRANGEBYSCORE', keyOf(outbox), '-inf', digits(through) })
end

-- Takes the next entries of the outbox for this partition itself. The caller delivers them.
---@return Entry[]
function Relay.takeOwn()
  local entries, through = nextEntries(Relay.OWN)
  if through then
    dropThrough(Relay.OWN, through)
  end
  if Writes.read('ZCARD', keyOf(Relay.OWN)) == #entries then
    SortedSet.remove(Relay.OUTBOXES, Relay.OWN)
  end
  return entries
end

---@class Delivery
---@field outbox string
---@field entries Entry[]
---@field through string The number of the last.

-- Drops the entries that have been delivered, and gives the next for a process to carry.
---@param outbox string
---@param delivered? number
---@return Delivery?
function Relay.take(outbox, delivered)
  if delivered then
    dropThrough(outbox, delivered)
  end
  local entries, through = nextEntries(outbox, delivered)
  if not entries[1] then
    return SortedSet.remove(Relay.OUTBOXES, outbox)
  end
  SortedSet.add(Relay.OUTBOXES, outbox, now + TAKEN_MS)
  return { outbox = outbox, entries = entries, through = digits(through or 0) }
end

-- Those that nobody is carrying. A time too far ahead is from before the clock was set back.
---@return string[]
function Relay.due()
  local outboxes = SortedSet.upTo(Relay.OUTBOXES, now, SortedSet.ALL)
  for _, outbox in ipairs(SortedSet.range(Relay.OUTBOXES, now + TAKEN_MS + 1, math.huge, SortedSet.ALL)) do
    outboxes[#outboxes + 1] = outbox
  end
  return outboxes
end

-- Of entries from another partition, those that have not been delivered before.
---@param from integer
---@param entries Entry[]
---@return Entry[]
function Relay.receive(from, entries)
  local field, new = 'from:' .. digits(from), {}
  local latest = tonumber(Hash.get(NUMBERS, field)) or 0
  for _, entry in ipairs(entries) do
    local number = Relay.split(entry)
    if number > latest then
      new[#new + 1], latest = entry, number
      Hash.set(NUMBERS, field, digits(number))
    end
  end
  return new
end

---@class Relayed Which run of which entry of a partition's `keyed` outbox this is.
---@field from integer
---@field number string
---@field place integer

-- Such an entry's runs come one by one, to whichever partitions their keys lead them to.
---@param relayed Relayed
---@return string? # What to remember once the run is dealt with. Nothing if it has been before.
local function withPlace(relayed)
  local stored = Hash.get(NUMBERS, 'keyed:' .. digits(relayed.from)) or ''
  local latest, number, place = Relay.split(stored), tonumber(relayed.number), digits(relayed.place) .. ' '
  if number > latest then
    return relayed.number .. ' ' .. place
  end
  return number == latest and not stored:find(' ' .. place, 1, true) and stored .. place or nil
end

---@param relayed? Relayed
---@return boolean
function Relay.isRepeat(relayed)
  return relayed ~= nil and not withPlace(relayed)
end

---@param relayed Relayed One that is no repeat.
function Relay.noteReceived(relayed)
  Hash.set(NUMBERS, 'keyed:' .. digits(relayed.from), withPlace(relayed))
end

---@param outbox string
---@return boolean
function Relay.isEmpty(outbox)
  return Writes.read('ZCARD', keyOf(outbox)) == 0
end

---@param entry Entry One that cannot be read.
function Relay.setAside(entry)
  Damage.setAside('unreadable', Relay.OUTBOXES, redis.sha1hex(entry), entry)
end

-- For another partition, numbers never repeat. They follow the clock, in case the latest has been lost.
---@param outbox string
---@param entries (Notice[]|string)[]
local function append(outbox, entries)
  local key, isOwn = keyOf(outbox), outbox == Relay.OWN
  local number = tonumber(Writes.read('ZREVRANGE', key, '0', '0', 'WITHSCORES')[2]) or 0
  if not isOwn then
    number = math.max(number, tonumber(Hash.get(NUMBERS, 'to:' .. outbox)) or 0, now * 1000)
    Hash.set(NUMBERS, 'to:' .. outbox, digits(number + #entries))
  end
  for index, entry in ipairs(entries) do
    local score = digits(number + index)
    Writes.add({ 'ZADD', key, score, score .. ' ' .. (type(entry) == 'string' and entry or cjson.encode(entry)) })
  end
  if isOwn or not SortedSet.score(Relay.OUTBOXES, outbox) then
    SortedSet.add(Relay.OUTBOXES, outbox, isOwn and 0 or now)
    Script.askForRelay()
  end
end

Writes.beforeCommit(function()
  for outbox, entries in pairs(added) do
    append(outbox, entries)
  end
end)

return Relay
