-- Runs, tickets and schedules are decoded once in a call and written once at its end, as JSON costs
-- more than the commands do. So every `get` of one id gives the same table.

local stores = {}

-- Records are the fields of the hash `hash`, or else keys that begin with `prefix`.
local function records(hash, prefix)
  local known, changed, order = {}, {}, {}
  local store = {}

  function store.get(id)
    local record = known[id]
    if record == nil then
      record = decode(hash and call('HGET', hash, id) or prefix and call('GET', prefix .. id)) or false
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
    for _, id in ipairs(order) do
      local json = known[id] and cjson.encode(known[id])
      if hash and json then
        call('HSET', hash, id, json)
      elseif hash then
        call('HDEL', hash, id)
      elseif json then
        call('SET', prefix .. id, json)
      else
        call('DEL', prefix .. id)
      end
    end
    changed, order = {}, {}
  end

  stores[#stores + 1] = store
  return store
end

Records.runs = records(nil, key('run', ''))
Records.tickets = records(key('tickets'))
Records.schedules = records(nil, key('schedule', ''))

function Records.flush()
  for _, store in ipairs(stores) do
    store.flush()
  end
end
