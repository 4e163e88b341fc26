-- The general path of commands/enqueue.lua.

local Runs = require('lifecycle.runs')
local Child = require('model.child')
local DebounceKey = require('model.debounce-key')
local EnqueueKey = require('model.enqueue-key')
local Group = require('model.group')
local KeyOwner = require('model.key-owner')
local Receipts = require('model.receipts')
local Relay = require('model.relay')
local RetryChain = require('model.retry-chain')
local Run = require('model.run')
local Call = require('storage.call')

local now = Call.now

---@class RunRequest: Template
---@field id string
---@field job string
---@field work string
---@field at? number
---@field delayMs? number
---@field key? string
---@field keyTtlMs? number
---@field keyLastsWhileOpen? true
---@field debounce? { key: string, maxWaitMs?: number }
---@field parent? string
---@field slot? string
---@field relayed? Relayed
---@field away? true With the next two, see KeyUse.
---@field reservation? string
---@field ifHeld? true

-- The length keeps job "a" with key "b:c" apart from job "a:b" with key "c".
---@param job string
---@param name string
---@return string
local function scoped(job, name)
  return #job .. ':' .. job .. ':' .. name
end

-- Opens the run under the id of the unstarted one that it replaces, if there is one.
---@param request RunRequest
---@return string?
local function debounce(request)
  local name = scoped(request.job, request.debounce.key)
  local entry = DebounceKey.get(name)
  local replaced = entry.waiting
  local old = replaced and assert(Run.get(replaced))
  local messages = old and old.messages
  if old then
    -- They were sent to the id, which stays.
    old.messages = nil
    Runs.takeBack(old)
  else
    entry.waiting, entry.since = request.id, now
    DebounceKey.set(name, entry)
  end
  local at = math.min(now + request.delayMs, entry.since + (request.debounce.maxWaitMs or math.huge))
  local run = Run.new(entry.waiting, math.max(at, now), request)
  run.debounce, run.messages = name, messages
  run.parent, run.slot = request.parent, request.slot
  if old then
    RetryChain.rejoin(run)
    for _, slot in ipairs(Child.slotsOf(old)) do
      Child.addSlot(run, slot)
    end
  end
  Runs.open(run, request.work)
  return replaced
end

-- Lets the run that holds a child's key stand for that child.
---@param holder string
---@param request RunRequest
local function standIn(holder, request)
  local run = Run.get(holder)
  if run and not run.finishedAt then
    Child.addSlot(run, request --[[@as Slot]])
    Run.save(run)
  else
    local ending = run and Receipts.of(run) or Receipts.get(holder) or { state = 'skipped', reason = 'KeyTaken' }
    Child.report(request.parent, request.slot, holder, ending)
  end
end

---@param request RunRequest
---@return string?
local function enqueue(request)
  local key = request.key and scoped(request.job, request.key)
  local holder = key and EnqueueKey.holder(key)
  if holder and request.slot then
    standIn(holder, request)
  end
  if holder then
    return holder
  elseif request.debounce then
    return debounce(request)
  end
  local run = Run.new(request.id, request.at or now + (request.delayMs or 0), request)
  if request.slot then
    run.parent, run.slot = request.parent, request.slot
  end
  if key then
    EnqueueKey.take(run, key, request.keyTtlMs, request.keyLastsWhileOpen)
  end
  Runs.open(run, request.work)
end

-- A key may have come free by the time that a delivery is repeated, so it cannot be what stops the repeat.
---@param request RunRequest
---@return string?
local function enqueueKeyedChild(request)
  if Relay.isRepeat(request.relayed) then
    return nil
  elseif request.relayed then
    Relay.noteReceived(request.relayed)
  end
  local holder = enqueue(request)
  Child.introduce(request --[[@as Slot]], holder or request.id)
  return holder
end

---@param requests RunRequest[]
---@return KeyUse[]
local function keyUses(requests)
  local uses, seen = {}, {}
  for index, request in ipairs(requests) do
    local name = request.key and 'key:' .. scoped(request.job, request.key)
      or request.debounce and 'debounce:' .. scoped(request.job, request.debounce.key)
    if name and not seen[name] and not Relay.isRepeat(request.relayed) then
      seen[name] = true
      uses[#uses + 1] =
        { index = index, name = name, away = request.away, reservation = request.reservation, ifHeld = request.ifHeld }
    end
  end
  return uses
end

---@param input { runs: RunRequest[], token?: string }
---@return table
return function(input)
  local undecided = input.token and KeyOwner.undecided(keyUses(input.runs), input.token)
  if undecided and undecided[1] then
    return { undecided = undecided }
  end
  local answers, groups = {}, {}
  for _, request in ipairs(input.runs) do
    groups[#groups + 1] = request.group and request.queue .. ':' .. request.group
  end
  Group.prefetch(groups)
  for index = 1, #input.runs do
    local request = input.runs[index]
    local holder
    if request.slot and (request.key or request.debounce) then
      holder = enqueueKeyedChild(request)
    else
      holder = enqueue(request)
    end
    answers[index] = holder or true
  end
  return answers
end
