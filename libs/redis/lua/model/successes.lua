-- Which of a schedule's ticks have succeeded, whatever history still holds. A success covers the time
-- since the tick before it, so those of neighbouring ticks join into one stretch. A tick that has no
-- work to do, such as an excluded one, is covered too, so that it breaks no stretch.
--
-- A list of stretches is their bounds in seconds, in order: after, through, after, through. The latest
-- are in the watermarks, which a success rewrites anyway. Older ones are archived, a page at a time,
-- in a sorted set by where each page ends. The ticks of a page that is dropped become unknown.

local Run = require('model.run')
local Schedule = require('model.schedule')
local Watermarks = require('model.watermarks')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Format = require('storage.format')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local NONE = Values.NONE

-- A page that grows past twice this many bounds gives this many to a new one.
local PAGE_BOUNDS = 32

-- These many pages are kept however old they are, and more for this long.
local MIN_PAGES = 300
local KEPT_SECONDS = 400 * 24 * 3600

-- 264,000 stretches, which is more than a schedule with a tick a minute can have in a year.
local MAX_PAGES = 16500

local MAX_PAGES_READ = 60

local Successes = {}

---@param name string
---@return string
local function archiveOf(name)
  return Call.key('successes', name)
end

-- An attempt may end after its schedule was removed.
---@param name string
---@return Watermarks?
local function marksOf(name)
  local marks = Watermarks.get(name)
  local schedule = not marks and Schedule.get(name)
  return marks or schedule and Schedule.watermarks(schedule) or Watermarks.ofRemoved(name)
end

Successes.marksOf = marksOf

---@param bounds integer[]
---@param after number
---@param through number
---@return integer[]
local function union(bounds, after, through)
  local joined, index = {}, 1
  while bounds[index] and bounds[index + 1] < after do
    joined[index], joined[index + 1], index = bounds[index], bounds[index + 1], index + 2
  end
  while bounds[index] and bounds[index] <= through do
    after, through, index = math.min(after, bounds[index]), math.max(through, bounds[index + 1]), index + 2
  end
  joined[#joined + 1] = after
  joined[#joined + 1] = through
  for rest = index, #bounds do
    joined[#joined + 1] = bounds[rest]
  end
  return joined
end

---@param name string
function Successes.dropArchive(name)
  for _, member in ipairs(SortedSet.upTo(archiveOf(name), math.huge, SortedSet.ALL)) do
    SortedSet.remove(archiveOf(name), member)
  end
end

-- The stretches among which a second belongs, and their member of the archive if they have one.
---@param marks Watermarks
---@param second number
---@return integer[], string?
local function pageAround(marks, second)
  if not marks.archived or second > marks.archived then
    return marks.stretches or NONE
  end
  local member = SortedSet.range(archiveOf(marks.name), second, math.huge, 1)[1]
  local readable, bounds = pcall(cmsgpack.unpack, member)
  if readable and type(bounds) == 'table' and type(bounds[2]) == 'number' then
    return bounds, member
  end
  Damage.note(member and 'unreadable' or 'lost', archiveOf(marks.name))
  Watermarks.markUnknown(marks, 'again', 0, marks.archived * 1000)
  marks.archived = nil
  return marks.stretches or NONE
end

---@param marks Watermarks
---@param bounds integer[]
local function archive(marks, bounds)
  local key, last = archiveOf(marks.name), bounds[#bounds]
  if not marks.archived then
    Successes.dropArchive(marks.name)
  end
  SortedSet.add(key, cmsgpack.pack(bounds), last)
  marks.archived = math.max(marks.archived or last, last)
  -- Two for each that is added, so that the archive shrinks again after a bad time.
  for _, oldest in ipairs(SortedSet.surplus(key, MIN_PAGES, 2)) do
    local endsAt = SortedSet.score(key, oldest)
    if endsAt < Call.now / 1000 - KEPT_SECONDS or SortedSet.count(key) > MAX_PAGES then
      Watermarks.markUnknown(marks, 'again', 0, endsAt * 1000)
      SortedSet.remove(key, oldest)
    end
  end
end

---@param marks Watermarks
---@param previous? number The tick before the first of these, if it is known.
---@param first number
---@param last number
local function cover(marks, previous, first, last)
  -- An edit can yet put a new tick before one that has ended ahead of its time.
  local joins = previous and previous < first and first <= Call.now
  local after, through = joins and previous / 1000 or first / 1000 - 1, last / 1000
  local latest = marks.stretches or NONE
  if latest[#latest] == after then
    latest[#latest] = through
    return Watermarks.save(marks)
  elseif not latest[1] and not marks.archived then
    marks.stretches = { after, through }
    return Watermarks.save(marks)
  end

  local page, member = pageAround(marks, through)
  local bounds = union(page, after, through)
  if member then
    SortedSet.remove(archiveOf(marks.name), member)
  end
  if #bounds > 2 * PAGE_BOUNDS then
    if not member and marks.archived then
      -- A new page would hide that the others are lost.
      pageAround(marks, marks.archived)
    end
    archive(marks, { unpack(bounds, 1, PAGE_BOUNDS) })
    bounds = { unpack(bounds, PAGE_BOUNDS + 1) }
  end
  if member then
    archive(marks, bounds)
  else
    marks.stretches = bounds
  end
  Watermarks.save(marks)
end

-- The bounds, in milliseconds, of the stretch that covers an instant.
---@param marks Watermarks
---@param at number
---@return number? after, number? through
function Successes.stretchAround(marks, at)
  local second = at / 1000
  local bounds = pageAround(marks, second)
  for index = #bounds - 1, 1, -2 do
    if bounds[index] < second and second <= bounds[index + 1] then
      return bounds[index] * 1000, bounds[index + 1] * 1000
    end
  end
end

-- The stretches that reach beyond an instant, as bounds in milliseconds. Nothing if they are very many.
---@param marks Watermarks
---@param at number
---@return number[]?
function Successes.beyond(marks, at)
  local found, second = {}, at / 1000 + 1
  for _ = 1, MAX_PAGES_READ do
    local bounds, member = pageAround(marks, second)
    for index = 1, #bounds, 2 do
      if bounds[index + 1] * 1000 > at then
        found[#found + 1] = math.max(bounds[index] * 1000, at)
        found[#found + 1] = bounds[index + 1] * 1000
      end
    end
    if not member then
      return found
    end
    second = bounds[#bounds] + 1
  end
end

-- Puts single ticks in place of all that is covered beyond an instant, so that a later rule's ticks
-- between them do not pass for done.
---@param marks Watermarks
---@param at number
---@param ticks number[] In order.
function Successes.narrowBeyond(marks, at, ticks)
  local key, second, kept = archiveOf(marks.name), at / 1000, {}
  local bounds = pageAround(marks, second + 1)
  for index = 1, #bounds, 2 do
    if bounds[index] < second then
      kept[index], kept[index + 1] = bounds[index], math.min(bounds[index + 1], second)
    end
  end
  for _, member in ipairs(SortedSet.range(key, second + 1, math.huge, SortedSet.ALL)) do
    SortedSet.remove(key, member)
  end
  local last = marks.archived and SortedSet.latest(key, second, 1)[1]
  marks.stretches, marks.archived = kept, last and SortedSet.score(key, last)
  Watermarks.save(marks)
  for _, tick in ipairs(ticks) do
    cover(marks, nil, tick, tick)
  end
end

---@param run Run
---@return boolean
local function didTick(run)
  return run.state == 'succeeded' and run.schedule ~= nil and (Run.isTick(run) or Run.isTickId(run.origin or run.id))
end

-- For a stretch of skipped ticks that leave no work undone.
---@param entry Run
function Successes.noteNeedless(entry)
  local marks = marksOf(assert(entry.schedule))
  if marks then
    cover(marks, entry.previous, entry.scheduledAt, entry.through)
  end
end

---@param run Run One that has just had its outcome.
function Successes.noteOutcome(run)
  local marks = didTick(run) and marksOf(run.schedule)
  if marks then
    local previous = run.previous or run.origin and (Run.get(run.origin) or NONE).previous
    cover(marks, previous, run.scheduledAt, run.scheduledAt)
  elseif run.reason == 'AlreadyFired' then
    Successes.noteNeedless(run)
  end
end

-- The processes of format 1 note no success, and read only between which ticks some were trimmed.
---@param run Run
function Successes.noteTrimmed(run)
  local marks, at = didTick(run) and marksOf(run.schedule), run.scheduledAt
  if marks and not Successes.stretchAround(marks, at) then
    cover(marks, nil, at, at)
  end
  if marks and Format.version == 1 then
    Watermarks.markUnknown(marks, run.retryOf and 'again' or 'own', at, at)
  end
end

return Successes
