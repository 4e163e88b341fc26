-- The messages that have been sent to a run. One hash has the list of the unread ones, the data of
-- each by its number, and the keys that have been used.

local Run = require('model.run')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Values = require('storage.values')

local digits = Values.digits

---@class Envelope An unread message, without its data.
---@field number integer
---@field name string
---@field sentAt number

local Messages = { MAX_UNREAD = 1000 }

---@param run Run
---@return string
local function keyOf(run)
  return Call.key('messages', run.id)
end

-- Oldest first.
---@param run Run
---@return Envelope[]
function Messages.unread(run)
  local stored = run.messages and Json.get(keyOf(run), 'unread', { list = 'table' })
  return stored and stored.list or {}
end

---@param run Run
---@param list Envelope[]
local function saveUnread(run, list)
  Hash.set(keyOf(run), 'unread', list[1] and cjson.encode({ list = list }))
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
---@param key? string
---@return boolean # Whether there was room for it.
function Messages.add(run, name, data, key)
  local list = Messages.unread(run)
  if #list >= Messages.MAX_UNREAD then
    return false
  end
  run.messages = (run.messages or 0) + 1
  Run.save(run)
  list[#list + 1] = { number = run.messages, name = name, sentAt = Call.now }
  saveUnread(run, list)
  Hash.set(keyOf(run), digits(run.messages), data)
  if key then
    Hash.set(keyOf(run), 'key:' .. key, '')
  end
  return true
end

-- The place in a list of the first message that a `receive` may take. One that came after its timeout is too late.
---@param list Envelope[]
---@param step RunStep
---@return integer?
function Messages.find(list, step)
  for place, envelope in ipairs(list) do
    for _, name in ipairs(step.messages) do
      if envelope.name == name and envelope.sentAt <= (step.wakeAt or math.huge) then
        return place
      end
    end
  end
end

-- Moves that message, if there is one, into the step.
---@param run Run
---@param step RunStep
function Messages.take(run, step)
  local list = Messages.unread(run)
  local place = Messages.find(list, step)
  if place then
    local envelope = table.remove(list, place)
    step.message, step.result = envelope.name, Hash.get(keyOf(run), digits(envelope.number))
    Hash.set(keyOf(run), digits(envelope.number), nil)
    saveUnread(run, list)
  end
end

return Messages
