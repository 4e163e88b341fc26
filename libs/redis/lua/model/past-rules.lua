-- The rules that each schedule has had before its present one, oldest first. Only an edit that changes
-- when it ticks adds one, so other edits, however many, push none out.

local Call = require('storage.call')
local Records = require('storage.records')
local Values = require('storage.values')

-- Enough for a new rule every day of a year. The latest is kept whatever its size.
local MAX_BYTES = 128 * 1024

---@class PastRule See PastRule in history.ts.
---@field version string JSON.
---@field since? number The boundary between it and the one before, if there was one.
---@field until number
---@field endedAt number The time of the edit.
---@field backfilled? number
---@field settled? number[]

local SHAPE = { version = 'string', ['until'] = 'number', endedAt = 'number' }

---@param packed string
---@return table
local function decode(packed)
  local record = cmsgpack.unpack(packed)
  for _, rule in ipairs(record.rules) do
    assert(Values.fits(rule, SHAPE))
  end
  return record
end

local stored = Records.open(Call.key('rules'), Records.mapCodec('name', cmsgpack.pack, decode))

local PastRules = { prefetch = stored.prefetch, delete = stored.delete }

---@param name string
---@return PastRule[]
function PastRules.of(name)
  return (stored.get(name) or Values.NONE).rules or Values.NONE
end

---@param name string
---@param rule PastRule
function PastRules.add(name, rule)
  local rules, bytes = { unpack(PastRules.of(name)) }, #rule.version
  rules[#rules + 1] = rule
  local first = #rules
  while first > 1 and bytes + #rules[first - 1].version <= MAX_BYTES do
    first, bytes = first - 1, bytes + #rules[first - 1].version
  end
  stored.save({ name = name, rules = { unpack(rules, first) } })
end

-- For rules that were ended while Redis's clock was ahead.
---@param name string
---@param at number
function PastRules.endBy(name, at)
  for _, rule in ipairs(PastRules.of(name)) do
    if rule['until'] > at then
      rule.since, rule['until'], rule.endedAt = rule.since and math.min(rule.since, at), at, math.min(rule.endedAt, at)
      stored.save(stored.get(name))
    end
  end
end

return PastRules
