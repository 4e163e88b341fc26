-- Redis sorted sets, as this call has left them. All changes to one key are sent as one ZADD and
-- one ZREM. Scores are whole numbers, and bounds are inclusive.

local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, NONE, read = Values.digits, Values.NONE, Writes.read

local SortedSet = {
  -- A limit that leaves nothing out.
  ALL = 2 ^ 31,
}

-- A member's new score, or false if it was removed.
---@type table<string, table<string, number|false>>
local changes = {}

---@type table<string, integer>
local storedSizes = {}

---@param key string
---@param member string
---@param score number
function SortedSet.add(key, member, score)
  local changed = changes[key]
  if changed then
    changed[member] = score + 0
  else
    changes[key] = { [member] = score + 0 }
  end
end

---@param key string
---@param member string
function SortedSet.remove(key, member)
  local changed = changes[key]
  if changed then
    changed[member] = false
  else
    changes[key] = { [member] = false }
  end
end

---@param key string
---@param member string
---@return number?
function SortedSet.score(key, member)
  local change = (changes[key] or NONE)[member]
  if change == nil then
    return tonumber(read('ZSCORE', key, member))
  end
  return change or nil
end

---@param key string
---@param members string[]
---@return table<string, number>
function SortedSet.scores(key, members)
  local scores, changed = {}, changes[key] or NONE
  for index, stored in ipairs(Writes.readMany('ZMSCORE', key, members)) do
    local member = members[index]
    scores[member] = changed[member] or changed[member] == nil and tonumber(stored) or nil
  end
  return scores
end

---@param key string
---@return integer
local function storedSize(key)
  local size = storedSizes[key] or read('ZCARD', key)
  storedSizes[key] = size
  return size
end

-- False only if it has no more than `size` members. This is cheaper than to count them.
---@param key string
---@param size integer
---@return boolean
function SortedSet.mayExceed(key, size)
  local room, changed = size - (storedSizes[key] or storedSize(key)), changes[key]
  if changed and room >= 0 then
    for _, score in pairs(changed) do
      room = room - (score and 1 or 0)
      if room < 0 then
        break
      end
    end
  end
  return room < 0
end

---@param key string
---@param max? number
---@return integer # How many members there are, or how many have a score up to `max`.
function SortedSet.count(key, max)
  local count = max and read('ZCOUNT', key, '-inf', digits(max)) or storedSize(key)
  if not changes[key] then
    return count
  end
  local members, size = {}, 0
  for member, score in pairs(changes[key]) do
    size = size + 1
    members[size] = member
    if score and score <= (max or score) then
      count = count + 1
    end
  end
  local stored = Writes.readMany('ZMSCORE', key, members)
  for index = 1, size do
    if stored[index] and (not max or tonumber(stored[index]) <= max) then
      count = count - 1
    end
  end
  return count
end

-- The stored members that this call has not touched. It reads on until it has `limit` of them.
---@param key string
---@param command 'ZRANGEBYSCORE'|'ZREVRANGEBYSCORE'
---@param from number
---@param to number
---@param limit integer
---@return string[]
local function untouched(key, command, from, to, limit)
  local changed = changes[key]
  local page = read(command, key, digits(from), digits(to), 'LIMIT', '0', digits(limit))
  if not changed then
    return page
  end
  local members, offset, size = {}, 0, limit
  while true do
    for index = 1, #page do
      local member = page[index]
      if changed[member] == nil and #members < limit then
        members[#members + 1] = member
      end
    end
    if #members == limit or #page < size then
      return members
    end
    offset, size = offset + size, size * 4
    page = read(command, key, digits(from), digits(to), 'LIMIT', digits(offset), digits(size))
  end
end

---@param key string
---@param from number
---@param to number
---@param limit integer
---@param sign 1|-1 Whether scores rise or fall.
---@return string[]
local function range(key, from, to, limit, sign)
  local members = untouched(key, sign == 1 and 'ZRANGEBYSCORE' or 'ZREVRANGEBYSCORE', from, to, limit)
  local changed = changes[key]
  if not changed then
    return members
  end
  local last = members[limit] and tonumber(read('ZSCORE', key, members[limit])) or to
  local storedCount = #members
  for member, score in pairs(changed) do
    if score and sign * score >= sign * from and sign * score <= sign * last then
      members[#members + 1] = member
    end
  end
  if #members == storedCount or #members == 1 then
    return members
  end
  local scores = SortedSet.scores(key, members)
  table.sort(members, function(a, b)
    if scores[a] ~= scores[b] then
      return sign * scores[a] < sign * scores[b]
    end
    return a ~= b and (a < b) == (sign == 1)
  end)
  for index = #members, limit + 1, -1 do
    members[index] = nil
  end
  return members
end

-- Lowest score first.
---@param key string
---@param min number
---@param max number
---@param limit integer
---@return string[]
function SortedSet.range(key, min, max, limit)
  return limit > 0 and range(key, min, max, limit, 1) or {}
end

-- Up to `limit` members with a score up to `max`, highest first.
---@param key string
---@param max number
---@param limit integer
---@return string[]
function SortedSet.latest(key, max, limit)
  return range(key, max, -math.huge, limit, -1)
end

-- Up to `limit` members with a score up to `max`, lowest first.
---@param key string
---@param max number
---@param limit integer
---@return string[]
function SortedSet.upTo(key, max, limit)
  return SortedSet.range(key, -math.huge, max, limit)
end

---@param key string
---@return string?
function SortedSet.first(key)
  return range(key, -math.huge, math.huge, 1, 1)[1]
end

-- What `head` has read of each key: members and scores, with the place of the first that is unchanged.
---@type table<string, { flat: string[], asked: integer, place: integer }>
local fronts = {}

-- Like `first`, with the score. It reads ahead, for a caller who takes one member after another.
---@param key string
---@return string?, number?
function SortedSet.head(key)
  local changed = changes[key] or NONE
  local front = fronts[key] or { flat = read('ZRANGE', key, '0', '1', 'WITHSCORES'), asked = 2, place = 1 }
  fronts[key] = front
  local first = front.flat[front.place]
  while changed[first] ~= nil or not first and #front.flat == 2 * front.asked do
    if first then
      front.place = front.place + 2
    else
      front.asked = front.asked * 4
      front.flat = read('ZRANGE', key, '0', digits(front.asked - 1), 'WITHSCORES')
    end
    first = front.flat[front.place]
  end
  local lowest = first and tonumber(front.flat[front.place + 1])
  for member, score in pairs(changed) do
    if score and (not first or score < lowest or score == lowest and member < first) then
      first, lowest = member, score
    end
  end
  return first, lowest
end

---@param key string
---@return number?
function SortedSet.lowestScore(key)
  local member = SortedSet.first(key)
  return member and SortedSet.score(key, member)
end

-- Up to `limit` of the lowest members, of those that must go for only `keep` to be left.
---@param key string
---@param keep integer
---@param limit integer
---@return string[]
function SortedSet.surplus(key, keep, limit)
  if not SortedSet.mayExceed(key, keep) then
    return NONE
  end
  return SortedSet.upTo(key, math.huge, math.min(SortedSet.count(key) - keep, limit))
end

Writes.beforeCommit(function()
  for key, changed in pairs(changes) do
    local added, removed, addedSize, removedSize, lastScore, text = nil, nil, 2, 2, nil, nil
    for member, score in pairs(changed) do
      if score then
        if score ~= lastScore then
          lastScore, text = score, digits(score)
        end
        added, addedSize = added or { 'ZADD', key, text, member }, addedSize + 2
        added[addedSize - 1], added[addedSize] = text, member
      else
        removed, removedSize = removed or { 'ZREM', key, member }, removedSize + 1
        removed[removedSize] = member
      end
    end
    if added then
      Writes.expect(key, 'zset')
      Writes.add(added)
    end
    if removed then
      Writes.add(removed)
    end
  end
end)

return SortedSet
