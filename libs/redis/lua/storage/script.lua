-- The frame of every command: check the format, decide, and write last.

local Call = require('storage.call')
local Damage = require('storage.damage')
local Format = require('storage.format')
local Writes = require('storage.writes')

local Script = {}

-- The runs that reached their outcome in this call, for the caller's log.
---@type table[]
Script.outcomes = {}

local forCaller = false

---@type true?
local relay

-- Tells the caller that an outbox is waiting to be delivered.
function Script.askForRelay()
  relay = true
end

-- For a call that adds work for a caller, who can be told of a refusal. It is refused, whole, by a
-- full Redis and by a key of the wrong type.
function Script.addsWork()
  forCaller = true
  Writes.needMemory()
end

---@param decide fun(input: any): any
---@return string|table # See Envelope in partition.ts.
function Script.run(decide)
  local refusal = Format.check()
  if refusal then
    return redis.error_reply(refusal)
  end
  -- Encoded first, as the result may hold records, which preparing the writes spoils.
  local result = cjson.encode({ decide(cjson.decode(ARGV[3])) })
  Writes.prepare()
  local wrongKey = forCaller and next(Writes.ofWrongType)
  if wrongKey then
    error('WRONGTYPE ' .. wrongKey .. ' holds another type than it should; run "cronledger doctor --repair"')
  end
  local envelope = cjson.encode({
    now = Call.now,
    version = Format.version,
    createdAt = Format.createdAt,
    partitions = tonumber(Format.partitions),
    outcomes = Script.outcomes,
    relay = relay,
    damage = Damage.record(),
  })
  Writes.commit()
  return { envelope, result }
end

return Script
