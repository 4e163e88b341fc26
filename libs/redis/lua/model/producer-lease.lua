-- Which producer works on the partition. Its token fences every write of a plan.

local Call = require('storage.call')
local Format = require('storage.format')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')

local now = Call.now

local HOLDER, CANDIDATES = Call.key('producer'), Call.key('producers')

local ProducerLease = {}

---@param token? string
---@return boolean
function ProducerLease.isHeldBy(token)
  return token ~= nil and Text.get(HOLDER) == token
end

-- Several partitions are dealt out among the live producers. This is only about sharing the work:
-- the token alone keeps two from writing.
---@param producer string
---@param partition integer
---@param leaseMs number
---@return boolean
local function isDealtTo(producer, partition, leaseMs)
  if Format.partitions == '1' then
    return true
  end
  SortedSet.add(CANDIDATES, producer, now + leaseMs)
  local all, live = SortedSet.upTo(CANDIDATES, math.huge, SortedSet.ALL), {}
  for id, untilAt in pairs(SortedSet.scores(CANDIDATES, all)) do
    -- One that far ahead is left from before the clock was set back.
    if untilAt <= now or untilAt >= now + 2 * leaseMs then
      SortedSet.remove(CANDIDATES, id)
    else
      live[#live + 1] = id
    end
  end
  table.sort(live)
  return live[partition % #live + 1] == producer
end

---@param token? string
local function release(token)
  if ProducerLease.isHeldBy(token) then
    Text.delete(HOLDER)
  end
end

-- Takes or renews the lease, and returns its token. Nothing if it is another producer's.
---@param request { producer: string, partition: integer, leaseMs: number, token?: string }
---@return string?
function ProducerLease.take(request)
  if not isDealtTo(request.producer, request.partition, request.leaseMs) then
    return release(request.token)
  end
  local token = Text.get(HOLDER)
  if token and token ~= request.token then
    -- Its holder may have died while the clock was ahead, and Redis expires keys by that clock.
    if redis.call('PTTL', HOLDER) > request.leaseMs then
      Text.set(HOLDER, token, request.leaseMs)
    end
    return nil
  end
  -- A new token each time, so that what was planned under an earlier lease can never be written.
  token = token or request.producer .. '#' .. Text.increment(Call.key('fence'))
  Text.set(HOLDER, token, request.leaseMs)
  return token
end

---@param producer string
---@param token? string
function ProducerLease.resign(producer, token)
  SortedSet.remove(CANDIDATES, producer)
  release(token)
end

return ProducerLease
