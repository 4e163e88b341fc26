-- A run and its retries do the same work, and are one retry chain. Its record remembers whether that
-- work has succeeded or is under way, for as long as history holds any member to retry.

local Call = require('storage.call')
local Damage = require('storage.damage')
local Hash = require('storage.hash')
local Values = require('storage.values')

local RetryChain = {}

---@param origin string
---@return string
local function keyOf(origin)
  return Call.key('family', origin)
end

---@param run Run
---@param origin string
function RetryChain.join(run, origin)
  run.origin = origin
  Hash.increment(keyOf(origin), 'members', 1)
  if not run.finishedAt then
    Hash.increment(keyOf(origin), 'open', 1)
  elseif run.state == 'succeeded' then
    Hash.set(keyOf(origin), 'succeeded', '1')
  end
end

---@param retry Run
function RetryChain.noteRetried(retry)
  Hash.set(keyOf(retry.origin), 'retriedAt', Values.digits(Call.now))
end

-- Lets a `retryAll` know the chains that it has retried, with no memory of its own.
---@param run Run
---@param action string
function RetryChain.noteAction(run, action)
  Hash.set(keyOf(run.origin), 'retriedIn', action)
end

-- The last `retryAll` to retry a run of this one's chain, and when anyone last did.
---@param run Run
---@return string? action, number? at
function RetryChain.latestRetry(run)
  local chain = run.origin and Hash.all(keyOf(run.origin)) or Values.NONE
  return chain.retriedIn, tonumber(chain.retriedAt)
end

---@param run Run
function RetryChain.noteClosed(run)
  if run.origin then
    Hash.increment(keyOf(run.origin), 'open', -1)
    if run.state == 'succeeded' then
      Hash.set(keyOf(run.origin), 'succeeded', '1')
    end
  end
end

---@param run Run
function RetryChain.leave(run)
  if run.origin and Hash.increment(keyOf(run.origin), 'members', -1) <= 0 then
    Hash.clear(keyOf(run.origin))
  end
end

---@param origin string
---@return boolean
function RetryChain.exists(origin)
  return Hash.has(keyOf(origin), 'members')
end

-- Puts a chain's record right, given its runs.
---@param origin string
---@param runs Run[]
---@param all boolean Whether it can have no others.
function RetryChain.recount(origin, runs, all)
  local key = keyOf(origin)
  local stored = Hash.all(key)
  local storedMembers, storedOpen = tonumber(stored.members or 0), tonumber(stored.open or 0)
  local members, open, succeeded = #runs, 0, stored.succeeded
  for _, run in ipairs(runs) do
    open = open + (run.finishedAt and 0 or 1)
    succeeded = succeeded or run.state == 'succeeded' and '1' or nil
  end
  if not all then
    members, open = math.max(members, storedMembers or 0), math.max(open, storedOpen or 0)
  end
  if members ~= storedMembers or open ~= storedOpen or succeeded ~= stored.succeeded then
    Damage.note('inconsistent', key)
    Hash.clear(key)
    if members > 0 then
      Hash.set(key, 'members', Values.digits(members))
      Hash.set(key, 'open', Values.digits(open))
      Hash.set(key, 'succeeded', succeeded)
    end
  end
end

-- For a run that is opened under an id that may have been retried, as when it replaces one that
-- was taken back. Otherwise it could start beside that retry.
---@param run Run
function RetryChain.rejoin(run)
  if RetryChain.exists(run.id) then
    RetryChain.join(run, run.id)
  end
end

-- Why a run's work should not be done again.
---@param id string
---@param run? Run Absent for a tick that has no record.
---@return 'succeeded'|'unfinished'|nil
function RetryChain.objection(id, run)
  local chain = Hash.all(keyOf(run and run.origin or id))
  if chain.succeeded or run and run.state == 'succeeded' then
    return 'succeeded'
  elseif (tonumber(chain.open) or 0) > 0 or run and not run.finishedAt then
    return 'unfinished'
  end
end

return RetryChain
