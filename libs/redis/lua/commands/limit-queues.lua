-- Sets the concurrency that open windows ask for, and puts back what a queue had before. The limit
-- and the note of what it replaced must change together.
--
--   in   token (the producer's), wanted { [queue]: concurrency }
--   out  nothing

local Queue = require('bullmq.queue')
local ProducerLease = require('model.producer-lease')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Script = require('storage.script')

local OVERRIDES = Call.key('overrides')

---@param name string
---@param wanted? number
local function apply(name, wanted)
  local queue, override = Queue.get(name), Json.get(OVERRIDES, name, { value = 'number' })
  local intact = override and override.value == queue.concurrency
  if intact and wanted == queue.concurrency then
    return
  end
  -- A limit that someone set by hand meanwhile is the one to go back to.
  local before = queue.concurrency
  if intact then
    before = override.before
  end
  Hash.set(OVERRIDES, name, wanted and cjson.encode({ value = wanted, before = before }))
  Queue.setConcurrency(queue, wanted or before)
end

---@param input { token: string, wanted: table<string, number> }
return Script.run(function(input)
  if not ProducerLease.isHeldBy(input.token) then
    return
  end
  for name in pairs(Hash.all(OVERRIDES)) do
    if not input.wanted[name] then
      apply(name, nil)
    end
  end
  for name, wanted in pairs(input.wanted) do
    apply(name, wanted)
  end
end)
