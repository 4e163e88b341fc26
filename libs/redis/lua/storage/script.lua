-- The frame of every command: check the format, decide, and write last.

local Call = require('storage.call')
local Format = require('storage.format')
local Writes = require('storage.writes')

local Script = {}

-- The runs that reached their outcome in this call, for the caller's log.
---@type table[]
Script.outcomes = {}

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
  local envelope = cjson.encode({
    now = Call.now,
    version = Format.version,
    createdAt = Format.createdAt,
    partitions = tonumber(Format.partitions),
    outcomes = Script.outcomes,
  })
  Writes.commit()
  return { envelope, result }
end

return Script
