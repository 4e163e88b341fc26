-- An enqueue key names the run that took it, until a set time. Unless the caller chose that time, the
-- key also lasts while its run is open, and so gets its expiry in Redis only when the run closes.

local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local Text = require('storage.text')
local Values = require('storage.values')
local Writes = require('storage.writes')

local now = Call.now

local KEYS_TAKEN = Call.key('key', '')

-- Says that whoever closes the run sets the key's expiry, which a process of format 1 would not.
local CLOSED_BY_US = ' 2'

local EnqueueKey = {}

---@param name string
---@return string? id, number? expiresAt, string? mark
local function read(name)
  local id, expiresAt, mark = (Text.get(KEYS_TAKEN .. name) or ''):match('^(%S+) (%d+)(.*)')
  return id, tonumber(expiresAt), mark
end

---@param id? string
---@return boolean
local function isKeptBy(id)
  local run = id and Run.get(id)
  return run ~= nil and run.key ~= nil
end

-- The id of the run that has the key, if any has.
---@param name string
---@return string?
function EnqueueKey.holder(name)
  local id, expiresAt, mark = read(name)
  -- Its run is gone and was never closed, so the work is lost and may be enqueued again.
  if
    mark == CLOSED_BY_US
    and redis.call('PTTL', KEYS_TAKEN .. name) == -1
    and not Run.get(id --[[@as string]])
  then
    return nil
  end
  return id and (expiresAt > now or isKeptBy(id)) and id or nil
end

---@param run Run
---@param name string
---@param ttlMs number
---@param lastsWhileOpen? boolean
function EnqueueKey.take(run, name, ttlMs, lastsWhileOpen)
  local expiresAt = now + ttlMs
  local mark = lastsWhileOpen and Format.version >= 2 and CLOSED_BY_US or ''
  Text.set(KEYS_TAKEN .. name, string.format('%s %.0f%s', run.id, expiresAt, mark), not lastsWhileOpen and ttlMs or nil)
  if lastsWhileOpen then
    run.key, run.keyExpiresAt = name, expiresAt
  end
end

---@param name string
---@param at number
local function expire(name, at)
  Writes.add({ 'PEXPIRE', KEYS_TAKEN .. name, Values.digits(at - now) })
end

---@param run Run
function EnqueueKey.noteClosed(run)
  if run.key then
    expire(run.key, run.keyExpiresAt)
    run.key, run.keyExpiresAt = nil, nil
  end
end

-- For a key whose run was lost, or was closed by a process of format 1.
---@param name string
function EnqueueKey.ensureExpiry(name)
  local id, expiresAt = read(name)
  if redis.call('PTTL', KEYS_TAKEN .. name) == -1 and not isKeptBy(id) then
    expire(name, EnqueueKey.holder(name) and expiresAt or now)
  end
end

return EnqueueKey
