-- Redis lists of distinct values, as this call has left them. Values leave from the front, which
-- is Redis's right.

local Values = require('storage.values')
local Writes = require('storage.writes')

local digits, read = Values.digits, Writes.read

local READ_AHEAD = 128

-- For `findMany`. To read an entry costs about as much as Redis's walking past it this many times.
local READ_COST = 16
local SEARCHED_A_READ = 4096
local MAX_SEARCHED = 32 * SEARCHED_A_READ

-- Takes the place of the values that are about to leave, for one command to remove them all.
local LEAVING = ''

---@class ListState
---@field stored string[] As much of the stored list as has been read, from its front.
---@field seen table<string, true> The same values.
---@field whole boolean Whether that is all of it.
---@field passed integer How many of them are known to have left.
---@field removed table<string, true> The stored values that have left.
---@field front string[] Pushed at the front; the last is foremost.
---@field back string[] Pushed at the back.
---@field pushed table<string, string[]> Which of the two holds a value.
---@field positions? table<string, integer> From the front, of the values that `findMany` has found.

local List = {}

---@type table<string, ListState>
local states = {}

-- How many entries Redis may have to walk for this call. It lets a caller keep a step short.
List.walked = 0

---@param key string
---@return ListState
local function stateOf(key)
  local state = states[key]
  if not state then
    state = { stored = {}, seen = {}, whole = false, passed = 0, removed = {}, front = {}, back = {}, pushed = {} }
    states[key] = state
  end
  return state
end

---@param key string
---@param state ListState
---@param count integer
local function readMore(key, state, count)
  local stored, seen = state.stored, state.seen
  local size = #stored
  local page = read('LRANGE', key, digits(-size - count), digits(-size - 1))
  for index = #page, 1, -1 do
    size = size + 1
    stored[size], seen[page[index]] = page[index], true
  end
  state.whole = #page < count
end

---@param key string
---@param value string
---@param atFront? boolean
function List.push(key, value, atFront)
  local state = stateOf(key)
  local side = atFront and state.front or state.back
  side[#side + 1], state.pushed[value] = value, side
end

-- Up to `count` values, from the front.
---@param key string
---@param count integer
---@return string[]
function List.peek(key, count)
  local state, values = stateOf(key), {}
  for index = #state.front, math.max(#state.front - count + 1, 1), -1 do
    values[#values + 1] = state.front[index]
  end
  local position = state.passed
  while #values < count and (state.stored[position + 1] or not state.whole) do
    local value = state.stored[position + 1]
    if not value then
      readMore(key, state, count - #values + 1)
    else
      position = position + 1
      if not state.removed[value] then
        values[#values + 1] = value
      elseif position == state.passed + 1 then
        state.passed = position
      end
    end
  end
  for index = 1, math.min(count - #values, #state.back) do
    values[#values + 1] = state.back[index]
  end
  return values
end

-- Removing a value that is not there does nothing, except to make `length` too low.
---@param key string
---@param value string
function List.remove(key, value)
  local state = stateOf(key)
  local side = state.pushed[value]
  if side then
    local index = side[#side] == value and #side or 1
    while side[index] ~= value do
      index = index + 1
    end
    table.remove(side, index)
    state.pushed[value] = nil
  else
    state.removed[value] = true
    List.walked = List.walked + (state.seen[value] and 0 or read('LLEN', key))
  end
end

-- Whether the value is among the first hundred or so. This takes one command for a whole call.
---@param key string
---@param value string
---@return boolean
function List.isNearFront(key, value)
  local state = stateOf(key)
  if not state.whole and #state.stored < READ_AHEAD then
    readMore(key, state, READ_AHEAD)
  end
  return (state.pushed[value] or state.seen[value] and not state.removed[value]) and true or false
end

---@param key string
---@param value string
---@return boolean
function List.has(key, value)
  local state = stateOf(key)
  if List.isNearFront(key, value) then
    return true
  elseif state.whole or state.removed[value] then
    return false
  end
  local length, index = read('LLEN', key), read('LPOS', key, value, 'RANK', '-1')
  List.walked = List.walked + length - (index or 0)
  return index ~= false
end

-- Finds many values in one pass, for a caller who is about to remove them. It gives up on those
-- that are far from the front, and on a few, which Redis finds faster by itself.
---@param key string
---@param values string[]
---@return string[] # Those that it found.
function List.findMany(key, values)
  if #values < READ_COST or not read('LPOS', key, values[1], 'RANK', '-1', 'MAXLEN', digits(MAX_SEARCHED)) then
    return {}
  end
  local state, wanted, found, positions = stateOf(key), {}, {}, {}
  for _, value in ipairs(values) do
    wanted[value] = true
  end
  for passed = 0, MAX_SEARCHED - 1, SEARCHED_A_READ do
    local page = read('LRANGE', key, digits(-passed - SEARCHED_A_READ), digits(-passed - 1))
    local size = #page
    for index = 1, size do
      local value = page[index]
      if wanted[value] then
        found[#found + 1], positions[value], state.seen[value] = value, passed + size + 1 - index, true
      end
    end
    if size < SEARCHED_A_READ or #found >= #values then
      break
    end
  end
  state.positions = positions
  return found
end

---@param key string
---@return integer
function List.length(key)
  local state = stateOf(key)
  return read('LLEN', key) - #Values.keys(state.removed) + #state.front + #state.back
end

---@param name string
---@param key string
---@param values string[]
local function pushAll(name, key, values)
  if values[1] then
    local command = { name, key }
    for index = 1, #values do
      command[index + 2] = values[index]
    end
    Writes.expect(key, 'list')
    Writes.add(command)
  end
end

-- Before any other change to the list, which would move them.
---@param key string
---@param state ListState
local function removeFound(key, state)
  local count = 0
  for value, position in pairs(state.positions) do
    if state.removed[value] then
      Writes.add({ 'LSET', key, digits(-position), LEAVING })
      state.removed[value], count = nil, count + 1
    end
  end
  if count > 0 then
    Writes.add({ 'LREM', key, digits(-count), LEAVING })
  end
end

Writes.beforeCommit(function()
  for key, state in pairs(states) do
    if state.positions then
      removeFound(key, state)
    end
    -- Values mostly leave in their order, and one command then removes them all.
    local leading = 0
    while state.removed[state.stored[leading + 1]] do
      leading = leading + 1
    end
    if leading > 0 then
      Writes.add({ 'LTRIM', key, '0', digits(-leading - 1) })
    end
    for index = 1, leading do
      state.removed[state.stored[index]] = nil
    end
    for value in pairs(state.removed) do
      Writes.add({ 'LREM', key, '-1', value })
    end
    pushAll('LPUSH', key, state.back)
    pushAll('RPUSH', key, state.front)
  end
end)

return List
