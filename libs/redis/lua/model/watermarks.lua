-- What a schedule's runs have established, and what must outlast them in history. Every run touches
-- this record, so it is kept small, and apart from the schedule's state.

local Call = require('storage.call')
local Format = require('storage.format')
local Records = require('storage.records')

---@alias TimeRange { from: number, to: number }

---@class Watermarks
---@field name string The schedule's.
---@field since number When the schedule was created.
---@field floor number The latest tick that has started or been skipped.
---@field lastSuccess? number The latest that has succeeded.
---@field delayedUntil? number The latest that a tick in the ledger is due, of those that are due after their time.
---@field stretches? integer[] The latest stretches of successes; see successes.lua.
---@field archived? integer Where the last of the older ones ends.
---@field again? TimeRange Any tick in here may have succeeded, though no stretch says so.
---@field own? TimeRange The same, but only in its own run, which a skip that is still on record rules out.
---@field awaited? true Another schedule waits for it; see downstream.lua.

-- Format 1 has one map. Format 2 has bare values, which are quicker to decode.
---@type Codec
local codec = {
  idField = 'name',
  encode = function(marks)
    if Format.version == 1 then
      return cmsgpack.pack(marks)
    end
    return cmsgpack.pack(
      marks.since,
      marks.floor,
      marks.lastSuccess,
      marks.own,
      marks.again,
      marks.stretches,
      marks.archived,
      marks.awaited,
      marks.delayedUntil
    )
  end,
  decode = function(packed, name)
    local since, floor, lastSuccess, own, again, stretches, archived, awaited, delayedUntil = cmsgpack.unpack(packed)
    local marks = type(since) == 'table' and since
      or {
        since = since,
        floor = floor,
        lastSuccess = lastSuccess,
        own = own,
        again = again,
        stretches = stretches,
        archived = archived,
        delayedUntil = delayedUntil,
        name = name,
      }
    marks.name, marks.awaited = name, awaited
    -- This throws for a field of another type. Plain text decodes too, as one small number for each letter.
    return marks.since + marks.floor and (marks.since > 127 or marks.since == 0) and marks or nil
  end,
}

local stored = Records.open(Call.key('trails'), codec)

-- Those of removed schedules are kept apart, so that nothing takes them for a live schedule's.
local tombstones = Records.open(Call.key('tombstones'), codec)

local Watermarks = {
  ---@type fun(name: string): Watermarks?
  get = stored.get,
  ---@type fun(name: string): Watermarks?
  ofRemoved = tombstones.get,
  prefetch = stored.prefetch,
  prefetchRemoved = tombstones.prefetch,
  forgetRemoved = tombstones.delete,
}

---@param marks Watermarks
function Watermarks.save(marks)
  local store = stored.get(marks.name) == marks and stored or tombstones
  store.save(marks)
end

-- A schedule that is applied again takes over what is known of its name's ticks.
---@param name string
---@param at number
---@return Watermarks
function Watermarks.create(name, at)
  local marks = tombstones.get(name) or { name = name, floor = at }
  if tombstones.get(name) then
    tombstones.delete(name)
  end
  marks.since, marks.floor, marks.lastSuccess = at, math.max(marks.floor, at), nil
  stored.save(marks)
  return marks
end

---@param marks Watermarks
function Watermarks.remove(marks)
  stored.delete(marks.name)
  tombstones.save(marks)
end

-- A run from before its schedule was removed and made anew does not belong to the new one.
---@param run Run
---@return Watermarks?
function Watermarks.of(run)
  local marks = run.schedule and stored.get(run.schedule)
  return marks and run.scheduledAt >= marks.since and marks or nil
end

---@param marks Watermarks?
---@param field 'floor'|'lastSuccess'|'delayedUntil'
---@param at number
local function raise(marks, field, at)
  if marks and at > (marks[field] or 0) then
    marks[field] = at
    stored.save(marks)
  end
end

---@param name string
---@param at number
function Watermarks.raiseFloor(name, at)
  raise(stored.get(name), 'floor', at)
end

---@param name string
---@param dueAt number
function Watermarks.noteDelayed(name, dueAt)
  raise(stored.get(name), 'delayedUntil', dueAt)
end

---@param run Run
function Watermarks.noteSuccess(run)
  local marks = run.schedule and stored.get(run.schedule)
  -- A backfill may be of a tick from before the schedule was created.
  if marks and math.max(run.scheduledAt, run.openedAt or 0) >= marks.since then
    raise(marks, 'lastSuccess', run.scheduledAt)
  end
end

-- Lets a backfill know what it cannot know.
---@param marks Watermarks
---@param kind 'own'|'again'
---@param from number
---@param to number
function Watermarks.markUnknown(marks, kind, from, to)
  local range = marks[kind] or { from = from, to = to }
  marks[kind] = { from = math.min(range.from, from), to = math.max(range.to, to) }
  Watermarks.save(marks)
end

---@param marks Watermarks
---@param kind 'own'|'again'
---@param at number
---@return boolean
function Watermarks.isUnknown(marks, kind, at)
  local range = marks[kind]
  return range ~= nil and at >= range.from and at <= range.to
end

return Watermarks
