-- A run waits for a worker that has its handler, may do its kind of work, and is large enough.
-- It waits with the runs that suit exactly the same workers, so that one look tells for them all.
-- No release wakes them: a worker that asks for work first wakes those that it can take.

local Group = require('model.group')
local Offer = require('model.offer')
local Transitions = require('model.transitions')
local Workers = require('model.workers')
local Call = require('storage.call')
local Entries = require('storage.entries')
local Set = require('storage.set')
local SortedSet = require('storage.sorted-set')

local key = Call.key

local NEED_IN_KEY = '^[^:]*:[^:]*:[^:]*:(.*)'

---@class Placement: Gate
local Placement = { name = 'worker' }

-- A group's tasks are ranked from the present front on, so that groups take turns here too.
---@param run Run
---@param waitKey string
---@return number
local function rankInGroup(run, waitKey)
  local group, _, front = Group.edit(run.queue, run.group), SortedSet.head(Transitions.parkedKey(waitKey))
  local isBehindOwn = group.parts['new-parked'] or group.parts['started-parked']
  group.parkedRank = math.max(front or run.scheduledAt, isBehindOwn and group.parkedRank or -math.huge) + 1
  return group.parkedRank
end

-- What `check` answers for a run that is to wait for a worker. Its queue then lists the wait key.
---@param run Run
---@param reason? string
---@return string waitKey, string? reason, number? rank
function Placement.enlist(run, reason)
  local resources = run.policy.resources or { requests = {}, limits = {} }
  local shape = { run.attempts > 0 and 'fixed' or 'open', run.policy.isolation or '', run.priority or 0 }
  for _, name in ipairs(Workers.RESOURCES) do
    table.insert(shape, (resources.requests[name] or '') .. '/' .. (resources.limits[name] or ''))
  end
  local waitKey = table.concat({ Placement.name, table.concat(shape, ','), run.queue, Workers.needOf(run) }, ':')
  Set.add(key('unplaced', run.queue), waitKey)
  return waitKey, reason, run.group and rankInGroup(run, waitKey)
end

function Placement.check(run, _, offer)
  local refusal = Workers.refusal(run, offer.worker)
  if refusal then
    return Placement.enlist(run, Workers.refusalOfAll(run, refusal))
  end
end

-- Keeps the reason true as workers come and go.
function Placement.review(run, task)
  Entries.ensureMember(key('unplaced', run.queue), task.parked --[[@as string]])
  return false, Workers.refusalOfAll(run)
end

-- Each wait key of a queue, with its first run.
---@param queue string
---@param worker? Worker Leaves out, unread, those that need what it cannot do.
---@return table<string, Run>
function Placement.waitKeys(queue, worker)
  local firstRuns = {}
  for _, waitKey in ipairs(Set.members(key('unplaced', queue))) do
    if not worker or worker.can[waitKey:match(NEED_IN_KEY)] then
      local task = Transitions.parkedUnder(waitKey, 1)[1]
      if task then
        firstRuns[waitKey] = Transitions.runOf(task)
      elseif SortedSet.count(Transitions.parkedKey(waitKey)) == 0 then
        Set.remove(key('unplaced', queue), waitKey)
      end
    end
  end
  return firstRuns
end

-- The first few parked tasks of each wait key that fits the worker now, most urgent first.
---@param queue string
---@param offer Offer
---@param limit integer
---@return { task: Task, run: Run, priority: number, rank: integer }[]
local function candidates(queue, offer, limit)
  local found = {}
  for waitKey, run in pairs(Placement.waitKeys(queue, offer.worker)) do
    if
      not Workers.refusal(run, offer.worker) and not Workers.shortage(Workers.policyFor(run, offer.worker), offer.free)
    then
      for _, task in ipairs(Transitions.parkedUnder(waitKey, limit)) do
        local own = Transitions.runOf(task)
        found[#found + 1] = own and { task = task, run = own, priority = run.priority or 0, rank = #found }
      end
    end
  end
  table.sort(found, function(a, b)
    if a.priority ~= b.priority then
      return a.priority < b.priority
    end
    return a.run.scheduledAt < b.run.scheduledAt or a.run.scheduledAt == b.run.scheduledAt and a.rank < b.rank
  end)
  return found
end

-- Whether the worker could take a parked task now, or start a process for one.
---@param queue string
---@param offer Offer
---@return boolean
function Placement.hasWorkFor(queue, offer)
  for _, candidate in ipairs(candidates(queue, offer, 1)) do
    if offer.warming == 0 and not next(offer.cold) or not Offer.shortage(offer, candidate.run) then
      return true
    end
  end
  return false
end

-- Puts up to `limit` parked tasks that the worker can take at the front of the queue.
---@param queue string
---@param offer Offer
---@param limit integer
function Placement.wakeFor(queue, offer, limit)
  local left, chosen, count = Offer.new(offer), {}, -offer.warming
  for _, candidate in ipairs(candidates(queue, offer, limit + offer.warming)) do
    if count >= limit or #chosen >= limit then
      break
    end
    local task, run = candidate.task, candidate.run
    local shortage = Offer.shortage(left, run)
    if not shortage or shortage == 'process' then
      if shortage then
        offer.cold[task.id] = true
      else
        chosen[#chosen + 1] = task
      end
      Offer.spend(left, run)
      count = count + 1
    end
  end
  for index = #chosen, 1, -1 do
    Transitions.makeReady(chosen[index], Call.now, true)
  end
end

return Placement
