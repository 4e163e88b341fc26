-- The messages that have been sent to a run. The unread ones of each name are a linked list in one
-- hash, so that sending and receiving cost the same however many there are.

local Run = require('model.run')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Values = require('storage.values')

local digits = Values.digits

local ENDS, ENVELOPE = { first = 'number', last = 'number' }, { sentAt = 'number' }

-- The field `name:<name>` has the numbers of the `first` and the `last`. The field `<number>` has when
-- one was sent and the number of the `next`, and `data:<number>` has its data.

local Messages = { MAX_UNREAD = 1000 }

---@param run Run
---@return string
local function keyOf(run)
  return Call.key('messages', run.id)
end

---@param key string
---@param field string
---@param record? table
local function save(key, field, record)
  Hash.set(key, field, record and cjson.encode(record))
end

---@param run Run
---@param key string
---@return boolean
function Messages.hasKey(run, key)
  return run.messages ~= nil and Hash.has(keyOf(run), 'key:' .. key)
end

---@param run Run
---@param name string
---@param data string JSON.
---@param repeatKey? string
---@return boolean # Whether there was room for it.
function Messages.add(run, name, data, repeatKey)
  local key, number = keyOf(run), (run.messages or 0) + 1
  if (tonumber(Hash.get(key, 'unread')) or 0) >= Messages.MAX_UNREAD then
    return false
  end
  run.messages = number
  Run.save(run)
  Hash.increment(key, 'unread', 1)
  local ends = Json.get(key, 'name:' .. name, ENDS)
  local last = ends and Json.get(key, digits(ends.last), ENVELOPE)
  if last then
    save(key, digits(ends.last), { sentAt = last.sentAt, next = number })
  end
  save(key, 'name:' .. name, { first = last and ends.first or number, last = number })
  save(key, digits(number), { sentAt = Call.now })
  Hash.set(key, 'data:' .. digits(number), data)
  if repeatKey then
    Hash.set(key, 'key:' .. repeatKey, '')
  end
  return true
end

-- For a repair: sets a field aside if it cannot be read.
---@param key string
---@param field string
function Messages.check(key, field)
  local shape = field:find('^name:') and ENDS or field:find('^%d+$') and ENVELOPE
  if shape then
    Json.get(key, field, shape)
  end
end

---@class Found
---@field name string
---@field number integer
---@field next? integer
---@field last integer

-- The oldest message that a `receive` may take. One that came after its timeout is too late.
---@param run Run
---@param step RunStep
---@return Found?
function Messages.find(run, step)
  local key, found = keyOf(run), nil
  for _, name in ipairs(run.messages and step.messages or {}) do
    local ends = Json.get(key, 'name:' .. name, ENDS)
    local first = ends and (not found or ends.first < found.number) and Json.get(key, digits(ends.first), ENVELOPE)
    if first and first.sentAt <= (step.wakeAt or math.huge) then
      found = { name = name, number = ends.first, next = first.next, last = ends.last }
    end
  end
  return found
end

-- Moves that message, if there is one, into the step.
---@param run Run
---@param step RunStep
function Messages.take(run, step)
  local key, found = keyOf(run), Messages.find(run, step)
  if found then
    local number = digits(found.number)
    step.message, step.result = found.name, Hash.get(key, 'data:' .. number)
    save(key, 'name:' .. found.name, found.next and { first = found.next, last = found.last })
    Hash.set(key, number, nil)
    Hash.set(key, 'data:' .. number, nil)
    Hash.increment(key, 'unread', -1)
  end
end

return Messages
