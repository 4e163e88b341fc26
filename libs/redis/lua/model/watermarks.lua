-- What a schedule's runs have established, and what must outlast them in history. Every run touches
-- this record, so it is kept small, and apart from the schedule's state.

local Run = require('model.run')
local Call = require('storage.call')
local Format = require('storage.format')
local Records = require('storage.records')

---@alias TrimmedKind 'own'|'again'

---@class Watermarks
---@field name string The schedule's.
---@field since number When the schedule was created.
---@field floor number The latest tick that has started or been skipped.
---@field lastSuccess? number The latest that has succeeded.
---@field own? { from: number, to: number } Between which ticks their own successes have been trimmed.
---@field again? { from: number, to: number } The same for successes of retries and backfills.

-- Format 1 has one map. Format 2 has bare values, which are quicker to decode.
local stored = Records.open(Call.key('trails'), {
  idField = 'name',
  encode = function(marks)
    if Format.version == 1 then
      return cmsgpack.pack(marks)
    end
    return cmsgpack.pack(marks.since, marks.floor, marks.lastSuccess, marks.own, marks.again)
  end,
  decode = function(packed, name)
    local since, floor, lastSuccess, own, again = cmsgpack.unpack(packed)
    if type(since) == 'table' then
      since.name = name
      return since
    end
    return { name = name, since = since, floor = floor, lastSuccess = lastSuccess, own = own, again = again }
  end,
})

local Watermarks = {
  ---@type fun(name: string): Watermarks?
  get = stored.get,
  prefetch = stored.prefetch,
  delete = stored.delete,
}

---@param name string
---@param at number
function Watermarks.create(name, at)
  stored.save({ name = name, since = at, floor = at })
end

-- A run from before its schedule was removed and made anew does not belong to the new one.
---@param run Run
---@return Watermarks?
function Watermarks.of(run)
  local marks = run.schedule and stored.get(run.schedule)
  return marks and run.scheduledAt >= marks.since and marks or nil
end

---@param marks Watermarks?
---@param field 'floor'|'lastSuccess'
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

---@param run Run
function Watermarks.noteSuccess(run)
  if run.schedule then
    raise(Watermarks.of(run), 'lastSuccess', run.scheduledAt)
  end
end

-- Lets a backfill know what it cannot know. Ticks' own runs are kept apart from their retries: a
-- skip still on record rules the first out.
---@param run Run
function Watermarks.noteTrimmed(run)
  local marks = run.state == 'succeeded'
    and run.schedule
    and Run.isTickId(run.origin or run.id)
    and stored.get(run.schedule)
  if marks then
    local kind, at = run.retryOf and 'again' or 'own', run.scheduledAt
    local range = marks[kind] or { from = at, to = at }
    marks[kind] = { from = math.min(range.from, at), to = math.max(range.to, at) }
    stored.save(marks)
  end
end

---@param name string
---@param kind TrimmedKind
---@param at number
---@return boolean
function Watermarks.mayHaveTrimmed(name, kind, at)
  local range = stored.get(name)[kind]
  return range ~= nil and at >= range.from and at <= range.to
end

return Watermarks
