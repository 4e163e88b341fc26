-- A parent's side of `children`. One hash has each step's list of ids, and the outcome for each slot.
-- So the parent depends on no history, and a child that ends early is not missed.

local Partitions = require('model.partitions')
local Receipts = require('model.receipts')
local Relay = require('model.relay')
local Run = require('model.run')
local Steps = require('model.steps')
local Call = require('storage.call')
local Damage = require('storage.damage')
local Hash = require('storage.hash')
local Json = require('storage.json')
local SortedSet = require('storage.sorted-set')
local Values = require('storage.values')

local digits, now = Values.digits, Call.now

-- A child that has been lost to damage sends nothing, so a parent now and then asks after the first few.
local ASK_EVERY_MS, MAX_ASKED = 60000, 200

local IDS = { list = 'table' }
local LOST = cjson.encode({ '', 'failed', 'Damaged', false, false })

---@class ChildrenPlan
---@field count integer
---@field pending integer Fewer than `count`, for a retry that has some outcomes already.
---@field failed integer
---@field failFast boolean
---@field ids string JSON: `{ list }`. A child that has a key has none yet.
---@field entries { outbox: string, runs: string }[]

local Children = {
  -- The open runs that have unfinished children, for `doctor`.
  PARENTS = Call.key('parents'),
}

---@param id string The parent's.
---@return string
function Children.keyOf(id)
  return Call.key('children', id)
end

-- For a repair: sets a list of ids aside if it cannot be read.
---@param key string
---@param field string
function Children.check(key, field)
  if field:find('^ids ') then
    Json.get(key, field, IDS)
  end
end

-- The ids of up to `limit` of a step's children that have no outcome yet, with their slots.
---@param run Run
---@param step RunStep
---@param limit number
---@return string[] ids, string[] slots
function Children.unfinished(run, step, limit)
  local key, ids, slots = Children.keyOf(run.id), {}, {}
  local stored = Json.get(key, 'ids ' .. step.id, IDS)
  for place, given in ipairs(stored and stored.list or {}) do
    local slot = digits(place - 1) .. ' ' .. step.id
    local id = not Hash.has(key, slot) and (given ~= '' and given or Hash.get(key, 'id ' .. slot))
    if id then
      ids[#ids + 1], slots[#ids + 1] = id, slot
    end
    if #ids >= math.min(limit, step.pending) then
      break
    end
  end
  return ids, slots
end

-- The ids of a step's first children, whether or not they have ended.
---@param parent string
---@param step string Its id.
---@param count integer
---@return string[]
function Children.firstIds(parent, step, count)
  local key, ids = Children.keyOf(parent), {}
  local stored = Json.get(key, 'ids ' .. step, { list = 'table' })
  for place = 1, count do
    local slot, id = digits(place - 1) .. ' ' .. step, stored and stored.list[place] or ''
    if id == '' then
      local readable, outcome = pcall(cjson.decode, Hash.get(key, slot) or '[]')
      id = readable and type(outcome) == 'table' and outcome[1] or Hash.get(key, 'id ' .. slot) or ''
    end
    ids[#ids + 1] = id ~= '' and id or nil
  end
  return ids
end

---@param parent string
---@param id string
local function cancel(parent, id)
  Relay.send(Partitions.ofRun(id), { 'cancel-child', id, parent })
end

---@param run Run
---@param step RunStep
local function cancelUnfinished(run, step)
  for _, id in ipairs((Children.unfinished(run, step, math.huge))) do
    cancel(run.id, id)
  end
end

---@param run Run
---@param step RunStep
---@return boolean
local function wantsNoMore(run, step)
  return run.finishedAt ~= nil and run.state ~= 'succeeded' or step.failFast == true and step.failed > 0
end

---@param run Run
---@param step RunStep
local function notePending(run, step)
  local steps = run.withChildren or {}
  steps[step.id] = step.pending > 0 or nil
  run.withChildren = next(steps) and steps or nil
  Run.save(run)
  if run.withChildren and not run.finishedAt then
    SortedSet.add(Children.PARENTS, run.id, run.startedAt)
  else
    SortedSet.remove(Children.PARENTS, run.id)
  end
end

-- Makes the children, through the relay.
---@param run Run
---@param step RunStep
---@param plan ChildrenPlan
function Children.begin(run, step, plan)
  step.count, step.pending, step.failed, step.failFast = plan.count, plan.pending, plan.failed, plan.failFast
  step.askedAt = now
  Hash.set(Children.keyOf(run.id), 'ids ' .. step.id, plan.ids)
  for _, entry in ipairs(plan.entries) do
    Relay.sendRuns(entry.outbox, entry.runs)
  end
  notePending(run, step)
  -- A retry can have the failure already.
  if wantsNoMore(run, step) then
    cancelUnfinished(run, step)
  end
end

-- The parent and its step, unless the slot is filled or history has let the parent go.
---@param parent string
---@param slot string
---@return Run?, RunStep
local function waitingFor(parent, slot)
  local run = Run.get(parent)
  local step = run and Steps.get(run, slot:match(' (.*)') or '')
  local isOpen = step and (step.pending or 0) > 0 and not Hash.has(Children.keyOf(parent), slot)
  return isOpen and run or nil, step --[[@as RunStep]]
end

-- With a short history, a parent can be gone before it has heard of a child.
---@param parent string
---@return boolean
local function hasLeftUnsucceeded(parent)
  local receipt = not Run.get(parent) and Receipts.get(parent)
  return receipt and receipt.state ~= 'succeeded' or false
end

-- Learns which run stands for a child that has a key.
---@param parent string
---@param slot string
---@param id string
function Children.noteId(parent, slot, id)
  local run, step = waitingFor(parent, slot)
  if run then
    Hash.set(Children.keyOf(parent), 'id ' .. slot, id)
  end
  if run and wantsNoMore(run, step) or hasLeftUnsucceeded(parent) then
    cancel(parent, id)
  end
end

---@param parent string
---@param slot string
---@param outcome any[] The child's id, state, reason, result and error.
---@return Run? # The parent, if that was the step's last child.
function Children.noteEnded(parent, slot, outcome)
  local run, step = waitingFor(parent, slot)
  if not run then
    return nil
  end
  -- The slot of a child that was cancelled with its parent stays empty, for a retry to make it again.
  -- It is marked, so that the child counts once even if it has also answered a question.
  local key = Children.keyOf(parent)
  if not (run.finishedAt and outcome[2] == 'cancelled') then
    Hash.set(key, slot, cjson.encode(outcome))
  elseif Hash.get(key, 'cancelled ' .. slot) == parent then
    return nil
  else
    Hash.set(key, 'cancelled ' .. slot, parent)
  end
  local wasWanted = not wantsNoMore(run, step)
  step.pending, step.failed = step.pending - 1, step.failed + (outcome[2] == 'succeeded' and 0 or 1)
  Steps.save(run, step)
  if step.pending == 0 then
    notePending(run, step)
    return run
  elseif wasWanted and wantsNoMore(run, step) then
    cancelUnfinished(run, step)
  end
end

-- The children of a parent that has succeeded go on.
---@param run Run A parent that is being closed.
function Children.noteParentClosed(run)
  SortedSet.remove(Children.PARENTS, run.id)
  for id in pairs(run.state ~= 'succeeded' and run.withChildren or {}) do
    local step = Steps.get(run, id)
    if step then
      cancelUnfinished(run, step)
    end
  end
end

---@param run Run
---@param step RunStep
function Children.ask(run, step)
  if math.abs(now - step.askedAt) >= ASK_EVERY_MS then
    step.askedAt = now
    Steps.save(run, step)
    local ids, slots = Children.unfinished(run, step, MAX_ASKED)
    for index, id in ipairs(ids) do
      Relay.send(Partitions.ofRun(id), { 'ask-child', id, run.id, slots[index] })
    end
    -- The ids of the rest are on their way from some partition, unless they have been lost.
    if #ids < math.min(step.pending, MAX_ASKED) and Relay.isEmpty('keyed') then
      Relay.send(0, { 'ask-partition', run.id, step.id })
    end
  end
end

-- Fails the children of which there is neither an outcome nor an id.
---@param parent string
---@param stepId string
---@return Run? # The parent, if it was waiting for any.
function Children.giveUpUnknown(parent, stepId)
  local run, key, known = Run.get(parent), Children.keyOf(parent), {}
  local step = run and not run.finishedAt and Steps.get(run, stepId)
  if not run or not step or (step.pending or 0) == 0 then
    return nil
  end
  local _, slots = Children.unfinished(run, step, math.huge)
  for _, slot in ipairs(slots) do
    known[slot] = true
  end
  for place = 0, step.count - 1 do
    local slot = digits(place) .. ' ' .. stepId
    if not known[slot] and not Hash.has(key, slot) then
      Damage.note('lost', key, 'ids ' .. stepId)
      Hash.set(key, slot, LOST)
      step.failed = step.failed + 1
    end
  end
  step.pending = #slots
  Steps.save(run, step)
  notePending(run, step)
  if wantsNoMore(run, step) then
    cancelUnfinished(run, step)
  end
  return run
end

return Children
