-- Keeps BullMQ in step with the ledger. Scripts never move BullMQ's jobs: what differs goes back to
-- the caller as a repair, to be made through BullMQ's own API. The ticket stays in the outbox until
-- a sweep finds the two in step, so a caller that dies before making its repair loses nothing.

local RECHECK_MS = 1000
local RECHECK_LOCKED_MS = 100
local AUDIT_EVERY_MS = 1000
local AUDIT_BATCH = 500

local posted, postedOrder = {}, {}

-- `new` marks a ticket just issued: a job that already has its id is left from an earlier one.
function Outbox.post(id, new)
  if posted[id] == nil then
    postedOrder[#postedOrder + 1] = id
  end
  posted[id] = new or posted[id] or false
end

-- Leaves a ticket's job to the caller, and looks at it again in case the caller fails.
function Outbox.entrust(id)
  inHand[id] = true
  call('ZADD', key('outbox'), digits(now + RECHECK_MS), id)
end

function Outbox.jobKey(id)
  return key('queue', id)
end

-- BullMQ keeps a counter in the low 12 bits of a delayed job's score.
local function delayedUntil(id)
  local queue, jobId = id:match('^([^:]+):(.*)$')
  local score = call('ZSCORE', key('queue', queue, 'delayed'), jobId)
  return score and math.floor(tonumber(score) / 4096)
end

local function dueScore()
  return string.format('(%.0f', (now + 1) * 4096)
end

function Outbox.overdueJobs(queue, limit)
  return call('ZRANGEBYSCORE', key('queue', queue, 'delayed'), 0, dueScore(), 'LIMIT', 0, limit)
end

-- How many of a queue's delayed jobs are due, and since when the first is.
function Outbox.dueAmongDelayed(queue)
  local first = Outbox.overdueJobs(queue, 1)[1]
  return call('ZCOUNT', key('queue', queue, 'delayed'), 0, dueScore()), first and delayedUntil(queue .. ':' .. first)
end

-- What must happen to a ticket's job: add, replace, remove, promote, locked (look again), or nil.
local function diagnose(id, ticket, new)
  if ticket and ticket.lease then
    return nil
  end
  local job = call('HMGET', Outbox.jobKey(id), 'timestamp', 'finishedOn')
  local exists, finished = job[1], job[2]
  if not exists then
    return ticket and 'add'
  elseif call('EXISTS', Outbox.jobKey(id) .. ':lock') == 1 then
    return 'locked'
  elseif not ticket then
    return not finished and 'remove' or nil
  elseif finished or new then
    return 'replace'
  elseif ticket.readyAt and ticket.readyAt <= now and (delayedUntil(id) or now) > now then
    return 'promote'
  end
end

local function describe(action, id, ticket)
  if action ~= 'add' and action ~= 'replace' then
    return { action = action, ticket = id }
  end
  local run = Run.get(ticket.run)
  if not run.schedule and id == run.ticket and id ~= Ticket.idFor(run) then
    -- An adopted job's id may be one that only BullMQ itself can give out.
    local readyAt = ticket.readyAt or now
    Ticket.discard(ticket)
    run.ticket = Ticket.idFor(run)
    Ticket.issue(run, run.ticket, readyAt, ticket.index)
    Run.save(run)
    return nil
  end
  return {
    action = action,
    ticket = id,
    name = run.job or run.schedule,
    work = Run.work(run),
    priority = run.priority,
    readyAt = ticket.readyAt or now,
    scheduled = run.schedule ~= nil,
  }
end

function Outbox.flush()
  local repairs = {}
  for _, id in ipairs(postedOrder) do
    if not inHand[id] then
      local ticket = Ticket.get(id)
      local action = diagnose(id, ticket, posted[id])
      if not action then
        call('ZREM', key('outbox'), id)
      elseif action == 'locked' then
        call('ZADD', key('outbox'), now + RECHECK_LOCKED_MS, id)
      else
        call('ZADD', key('outbox'), digits(now + RECHECK_MS), id)
        repairs[#repairs + 1] = describe(action, id, ticket)
      end
    end
  end
  return repairs
end

function Outbox.auditIsDue()
  return call('EXISTS', key('tickets')) == 1
    and math.abs(now - (call('HGET', key('audit'), 'at') or 0)) >= AUDIT_EVERY_MS
end

-- Goes round all tickets, a batch a second, to find jobs that were removed or moved by hand.
-- It calls `review` with each ticket.
function Outbox.audit(review)
  Records.flush()
  if not Outbox.auditIsDue() then
    return
  end
  local scan = call('HSCAN', key('tickets'), call('HGET', key('audit'), 'cursor') or '0', 'COUNT', AUDIT_BATCH)
  call('HSET', key('audit'), 'at', now, 'cursor', scan[1])
  for index = 1, #scan[2], 2 do
    local id = scan[2][index]
    review(Ticket.get(id))
    local recheckAt = tonumber(call('ZSCORE', key('outbox'), id))
    -- A recheck that far off is left from before the clock was set back.
    if not recheckAt or recheckAt > now + RECHECK_MS then
      Outbox.post(id)
    end
  end
end
