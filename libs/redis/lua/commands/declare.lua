-- Keeps the list of an owner's live replicas, each with the definitions that it declares.
--
--   out  { version, startedAt, joined, replicas?: [{ id, startedAt, declaration } as JSON] }

local Call = require('storage.call')
local Format = require('storage.format')
local Hash = require('storage.hash')
local Json = require('storage.json')
local Script = require('storage.script')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')
local Text = require('storage.text')

local key, now = Call.key, Call.now

local REPLICA = { startedAt = 'number', declaration = 'string' }

---@class DeclareInput
---@field owner string
---@field replica string
---@field leaseMs number
---@field startedAt? number From the first reply.
---@field known? string The version last seen.
---@field declaration? string Needed to join.
---@field leave? true

-- If nobody has been heard from, Redis may have been away, and each gets one more lease to come back.
---@param leases string
---@param graced string
---@param leaseMs number
local function graceAfterSilence(leases, graced, leaseMs)
  local all = SortedSet.latest(leases, math.huge, SortedSet.ALL)
  if all[1] and SortedSet.score(leases, all[1]) - now < leaseMs / 2 then
    for _, id in ipairs(all) do
      if not Set.has(graced, id) then
        Set.add(graced, id)
        SortedSet.add(leases, id, now + leaseMs)
      end
    end
  end
end

-- Later than every other, even within one millisecond.
---@param replicas string
---@return number
local function newStartTime(replicas)
  local startedAt = now
  for _, replica in ipairs(Json.values(replicas, REPLICA)) do
    startedAt = math.max(startedAt, replica.startedAt + 1)
  end
  return startedAt
end

---@param input DeclareInput
return Script.run(function(input)
  local replicas, leases = key('roster', 'replicas', input.owner), key('roster', 'leases', input.owner)
  local graced, versions = key('roster', 'graced', input.owner), key('roster', 'versions')
  local changed, startedAt = false, input.startedAt

  ---@param id string
  local function drop(id)
    changed = changed or Hash.has(replicas, id)
    SortedSet.remove(leases, id)
    Set.remove(graced, id)
    Hash.set(replicas, id, nil)
  end

  graceAfterSilence(leases, graced, input.leaseMs)
  for _, id in ipairs(SortedSet.upTo(leases, now, 1000)) do
    if id ~= input.replica then
      drop(id)
    end
  end
  if input.leave then
    drop(input.replica)
  elseif input.declaration then
    startedAt = startedAt or newStartTime(replicas)
    if not Hash.has(replicas, input.replica) then
      changed = true
      Hash.set(
        replicas,
        input.replica,
        cjson.encode({ id = input.replica, startedAt = startedAt, declaration = input.declaration })
      )
    end
  end

  local joined = Hash.has(replicas, input.replica)
  if joined then
    Set.remove(graced, input.replica)
    SortedSet.add(leases, input.replica, now + input.leaseMs)
  end
  if changed then
    Hash.set(versions, input.owner, Format.createdAt .. '/' .. Text.increment(key('revision')))
  end
  local version = Hash.get(versions, input.owner) or ''
  local listed = joined and version ~= input.known
  if listed then
    -- This sets aside any that the caller could not read.
    Json.values(replicas, REPLICA)
  end
  return {
    version = version,
    startedAt = startedAt,
    joined = joined,
    replicas = listed and Hash.values(replicas) or nil,
  }
end)
