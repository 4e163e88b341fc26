-- Records are decoded once in a call and written once at its end, as encoding costs more than the
-- commands do. So every `get` of one id gives the same table.

local FIELDS_A_COMMAND = 1000

local stores = {}

-- The records in one hash. `idField` is not stored, as it is the hash's own field.
local function records(name, idField, pack, read)
  local hash, known, changed, order = key(name), {}, {}, {}
  local store = {}

  function store.get(id)
    local record = known[id]
    if record == nil then
      local stored = call('HGET', hash, id)
      record = stored and read(stored)
      if record then
        record[idField] = id
      end
      known[id] = record
    end
    return record or nil
  end

  -- `record` is false to delete it.
  function store.put(id, record)
    known[id] = record
    if not changed[id] then
      changed[id], order[#order + 1] = true, id
    end
  end

  function store.flush()
    for first = 1, #order, FIELDS_A_COMMAND do
      local written, deleted = {}, {}
      for position = first, math.min(first + FIELDS_A_COMMAND - 1, #order) do
        local id = order[position]
        local record = known[id]
        if record then
          record[idField] = nil
          written[#written + 1] = id
          written[#written + 1] = pack(record)
          record[idField] = id
        else
          deleted[#deleted + 1] = id
        end
        changed[id] = nil
      end
      if written[1] then
        call('HSET', hash, unpack(written))
      end
      if deleted[1] then
        call('HDEL', hash, unpack(deleted))
      end
    end
    order = {}
  end

  stores[#stores + 1] = store
  return store
end

-- A finished run is kept for long, so its usual fields are a list, after the map of the others.
-- Stored data relies on this order.
local LISTED = {
  'state', 'scheduledAt', 'startedAt', 'finishedAt', 'attempts', 'first',
  'schedule', 'job', 'queue', 'concurrencyPolicy', 'work',
}
local PLACE = {}
for place, name in ipairs(LISTED) do
  PLACE[name] = place
end

local function packRun(run)
  if not run.finishedAt then
    return cmsgpack.pack(run)
  end
  local others, listed = {}, { false, false, false, false, false, false, false, false, false, false, false }
  for name, value in pairs(run) do
    if PLACE[name] then
      listed[PLACE[name]] = value
    else
      others[name] = value
    end
  end
  return cmsgpack.pack(others, listed)
end

local function readRun(stored)
  local run, listed = cmsgpack.unpack(stored)
  for place = 1, listed and #listed or 0 do
    run[LISTED[place]] = listed[place] or nil
  end
  return run
end

Records.runs = records('runs', 'id', packRun, readRun)
Records.tickets = records('tickets', 'id', cmsgpack.pack, cmsgpack.unpack)
Records.trails = records('trails', 'name', cmsgpack.pack, cmsgpack.unpack)
-- JSON, as TypeScript reads these by the thousand.
Records.schedules = records('schedules', 'name', cjson.encode, cjson.decode)

-- Many fields of a hash, as stored. An absent one is false.
function Records.stored(name, ids)
  local values = {}
  for first = 1, #ids, FIELDS_A_COMMAND do
    local last = math.min(first + FIELDS_A_COMMAND - 1, #ids)
    for place, value in ipairs(call('HMGET', key(name), unpack(ids, first, last))) do
      values[first + place - 1] = value
    end
  end
  return values
end

function Records.flush()
  for _, store in ipairs(stores) do
    store.flush()
  end
end
