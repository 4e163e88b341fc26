-- Counts each outcome, in the call that records it, apart from the history that may be trimmed.
--
-- A job's latest minute is one record, so a call reads and writes it once however many runs it
-- closes. The first outcome of another minute adds that record to a bucket in each of the job's tiers.

local Tally = require('model.tally')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Records = require('storage.records')
local SortedSet = require('storage.sorted-set')
local Writes = require('storage.writes')

local AT, now = Tally.AT, Call.now

local MINUTE = 60000
local HOUR = 60 * MINUTE
local KEEP_MS = 30 * 24 * HOUR

-- A bucket stays this much longer than its tier promises, for a reader who makes several calls.
local MARGIN_MS = 10 * MINUTE

-- Further jobs are counted together, as `other`.
local MAX_NAMES = 2000

---@class Tier A sorted set of tallies as JSON, by the time of each one's latest outcome.
---@field name string
---@field bucketMs integer
---@field keepMs integer

local latest = Records.open(
  Call.key('stats'),
  Records.mapCodec('name', cmsgpack.pack, function(stored)
    return Tally.check(cmsgpack.unpack(stored))
  end)
)

local Stats = {
  -- Lists every name, by when the last of its buckets is over.
  EXPIRY = Call.key('stats', 'expiry'),
  -- A name is `job:` and a job's name, or `command`, `http` or `other`.
  ---@type fun(name: string): Tally?
  latest = latest.get,
}

-- Finest first. Most calls have no need of them.
---@return Tier[]
function Stats.tiers()
  return {
    { name = '1m', bucketMs = MINUTE, keepMs = 3 * HOUR },
    { name = '10m', bucketMs = 10 * MINUTE, keepMs = 48 * HOUR },
    { name = '1h', bucketMs = HOUR, keepMs = KEEP_MS },
  }
end

---@param tier string
---@param name string
---@return string
function Stats.keyOf(tier, name)
  return Call.key('stats', tier, name)
end

---@param at number An outcome's time.
---@return number
function Stats.expiryAfter(at)
  return at + KEEP_MS + MARGIN_MS
end

-- A bucket that cannot be read is set aside, and counts as absent.
---@param key string
---@param member string
---@return Tally?
function Stats.readBucket(key, member)
  local readable, tally = pcall(function()
    return Tally.check(cjson.decode(member))
  end)
  if readable then
    return tally
  end
  Damage.setAside('unreadable', key, redis.sha1hex(member), member)
  SortedSet.remove(key, member)
end

---@param minute Tally
---@param tier Tier
---@param key string
local function addToTier(minute, tier, key)
  local oldest, start = now - tier.keepMs - MARGIN_MS, minute[AT] - minute[AT] % tier.bucketMs
  for _, member in ipairs(SortedSet.upTo(key, oldest - 1, SortedSet.ALL)) do
    SortedSet.remove(key, member)
  end
  if minute[AT] < oldest then
    return
  end
  local bucket = Tally.new(start)
  Tally.merge(bucket, minute)
  for _, member in ipairs(SortedSet.range(key, start, start + tier.bucketMs - 1, SortedSet.ALL)) do
    Tally.merge(bucket, Stats.readBucket(key, member) or Tally.new(start))
    SortedSet.remove(key, member)
  end
  SortedSet.add(key, cjson.encode(bucket), bucket[AT])
end

---@param name string
---@param previous? Tally
---@return Tally
local function beginMinute(name, previous)
  if previous then
    for _, tier in ipairs(Stats.tiers()) do
      addToTier(previous, tier, Stats.keyOf(tier.name, name))
    end
  end
  SortedSet.add(Stats.EXPIRY, name, Stats.expiryAfter(now))
  local tally = Tally.new(now)
  tally.name = name
  latest.save(tally)
  return tally
end

-- How many more names may be listed, once this call has had to ask.
---@type integer?
local room

---@param name string
---@return boolean
local function admit(name)
  room = room or MAX_NAMES - SortedSet.count(Stats.EXPIRY)
  if SortedSet.score(Stats.EXPIRY, name) then
    return true
  end
  room = room - 1
  return room >= 0
end

-- The tally that each name's outcomes go to in this call.
---@type table<string, Tally>
local current = {}

---@param name string
---@param isJob boolean
---@return Tally
local function tallyFor(name, isJob)
  local tally = latest.get(name)
  if not tally and isJob and not admit(name) then
    tally = tallyFor('other', false)
  elseif tally and tally[AT] - tally[AT] % MINUTE == now - now % MINUTE then
    tally[AT] = math.max(tally[AT], now)
    latest.save(tally)
  else
    tally = beginMinute(name, tally)
  end
  current[name] = tally
  return tally
end

---@param run Run One that has just got its outcome.
---@param count integer How many ticks it stands for.
function Stats.count(run, count)
  local job = run.job
  local name = job and 'job:' .. job or run.kind or 'other'
  Tally.add(current[name] or tallyFor(name, job ~= nil), run, count)
end

---@param job string
---@param durations number[] One for each of its runs that has just succeeded.
---@param lateness number[] Likewise.
function Stats.countSuccesses(job, durations, lateness)
  Tally.addSuccesses(tallyFor('job:' .. job, true), durations, lateness)
end

-- Forgets up to `limit` names that have had no outcome for as long as any is kept. To be called
-- after the call's last outcome.
---@param limit integer
function Stats.expire(limit)
  for _, name in ipairs(SortedSet.upTo(Stats.EXPIRY, now, limit)) do
    SortedSet.remove(Stats.EXPIRY, name)
    latest.delete(name)
    for _, tier in ipairs(Stats.tiers()) do
      Writes.add({ 'DEL', Stats.keyOf(tier.name, name) })
    end
  end
end

return Stats
