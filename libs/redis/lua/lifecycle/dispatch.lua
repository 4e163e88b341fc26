-- Chooses the runs of a queue to offer a worker: the most urgent priority first, and within one, the
-- groups in turn. A queue with no groups keeps BullMQ's order.

local Jobs = require('bullmq.jobs')
local Queue = require('bullmq.queue')
local Placement = require('gates.placement')
local Admission = require('lifecycle.admission')
local Turns = require('lifecycle.turns')
local Offer = require('model.offer')
local Rotation = require('model.rotation')
local Call = require('storage.call')
local SortedSet = require('storage.sorted-set')

local now = Call.now

-- How many runs that start nothing one call may deal with.
local MAX_PASSED_OVER = 100

local Dispatch = {}

-- Offers up to `wanted` runs.
---@param dispatch Dispatch
---@param wanted integer
---@return integer # How many, or 0 if there is none left.
local function offerNext(dispatch, wanted)
  local queue = dispatch.queue
  local grouped, ungrouped = Rotation.firstPriority(queue.name), Jobs.nextPriority(queue)
  if grouped and grouped <= (ungrouped or grouped) then
    return Turns.take(dispatch, grouped, wanted)
  end
  -- The job after the next may be less urgent than a group's.
  local jobIds = Jobs.peek(queue, grouped and 1 or wanted)
  Admission.admitJobs(dispatch, jobIds)
  return #jobIds
end

-- Starts up to `slots` attempts. A run for which the worker must first start a process uses one too.
---@param dispatch Dispatch
---@param slots integer
function Dispatch.fetch(dispatch, slots)
  local queue, offer = dispatch.queue, dispatch.offer

  ---@return integer
  local function room()
    return math.min(slots - #dispatch.grants - Offer.processesWanted(offer), (Queue.room(queue)))
  end

  Jobs.promoteDue(queue)
  Rotation.wakeDue(queue.name)
  Placement.wakeFor(queue.name, offer, room())
  local budget = slots + MAX_PASSED_OVER
  repeat
    local wanted = math.min(room(), budget)
    local offered = wanted > 0 and offerNext(dispatch, wanted) or 0
    budget = budget - offered
  until offered == 0
end

-- When a worker will next be offered something, if nothing changes but the time. This leaves out
-- delayed jobs, and tasks that wait for a suitable worker.
---@param queue Queue
---@return number?, boolean # With whether the queue's own limits allow a start now.
function Dispatch.readyAt(queue)
  local room, limitedMs = Queue.room(queue)
  if room == 0 then
    return not queue.paused and limitedMs and now + limitedMs or nil, false
  elseif Jobs.nextPriority(queue) or Rotation.firstPriority(queue.name) then
    return now, true
  end
  local _, timer = SortedSet.head(Rotation.timersOf(queue.name))
  local at = math.min(timer or math.huge, queue.ungroupedHeldUntil or math.huge)
  return at < math.huge and at or nil, true
end

-- In how many milliseconds the worker should next ask for work, unless it is woken first.
---@param queue Queue
---@param offer Offer
---@return number?
function Dispatch.readyIn(queue, offer)
  local at, hasRoom = Dispatch.readyAt(queue)
  if hasRoom and at ~= now then
    local delayedAt = Placement.hasWorkFor(queue.name, offer) and now or Queue.nextDelayedAt(queue)
    at = delayedAt and math.min(delayedAt, at or delayedAt) or at
  end
  return at and math.max(at - now, 0)
end

return Dispatch
