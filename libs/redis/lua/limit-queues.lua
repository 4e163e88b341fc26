-- Sets the concurrency that open windows ask for, and puts back what a queue had before. It writes
-- BullMQ's own field, because the limit and the note of what it replaced must change together.
--
--   in   token (the producer's), wanted { [queue]: concurrency }
--   out  nothing

if call('GET', key('producer')) ~= input.token then
  return
end

local function apply(queue, wanted)
  local meta = key('queue', queue, 'meta')
  local present = tonumber(call('HGET', meta, 'concurrency'))
  local override = decode(call('HGET', key('overrides'), queue))
  local intact = override and override.value == present
  if intact and wanted == present then
    return
  end
  -- A limit that someone set by hand meanwhile is the one to go back to.
  local before = present
  if intact then
    before = override.before
  end

  if wanted then
    call('HSET', key('overrides'), queue, cjson.encode({ value = wanted, before = before }))
  else
    call('HDEL', key('overrides'), queue)
  end
  if wanted or before then
    call('HSET', meta, 'concurrency', wanted or before)
  else
    call('HDEL', meta, 'concurrency')
  end
  -- Wakes a worker that the old limit had put to sleep.
  call('ZADD', key('queue', queue, 'marker'), 0, '0')
end

for _, queue in ipairs(call('HKEYS', key('overrides'))) do
  if not input.wanted[queue] then
    apply(queue, nil)
  end
end
for queue, wanted in pairs(input.wanted) do
  apply(queue, wanted)
end
