-- The live producers and workers, for people to look at and for an upgrade to watch.

local constants = require('constants')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Json = require('storage.json')
local SortedSet = require('storage.sorted-set')

local ALL, LEASES = Call.key('processes'), Call.key('processes', 'leases')

---@class Process
---@field id string
---@field about string JSON.
---@field skewMs number
---@field startedAt number
---@field format? integer The newest format that it reads. Processes of format 1 do not say.

local SHAPE = { id = 'string', about = 'string' }

local Processes = { LEASES = LEASES }

---@param id string
function Processes.remove(id)
  Hash.set(ALL, id, nil)
  SortedSet.remove(LEASES, id)
end

local function dropSilent()
  for _, id in ipairs(SortedSet.upTo(LEASES, Call.now, 1000)) do
    Processes.remove(id)
  end
end

---@param id string
---@param about string
---@param clock number Its own time.
---@param leaseMs number
---@param uptimeMs number Its entry may have been dropped during an outage, so it says how old it is.
function Processes.renew(id, about, clock, leaseMs, uptimeMs)
  dropSilent()
  local known = Json.get(ALL, id, SHAPE)
  Hash.set(
    ALL,
    id,
    cjson.encode({
      id = id,
      about = about,
      skewMs = clock - Call.now,
      startedAt = known and known.startedAt or Call.now - uptimeMs,
      format = constants.FORMAT_VERSION,
    })
  )
  SortedSet.add(LEASES, id, Call.now + leaseMs)
end

---@return Process[]
function Processes.all()
  dropSilent()
  return Json.values(ALL, SHAPE)
end

return Processes
