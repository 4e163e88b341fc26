-- Counts what a partition holds, and names the first few of whatever is wrong. Its cost does not
-- grow with the number of schedules or runs. On its way it forgets the queues that have long been idle.
--
--   in   limit, overdueMs
--   out  see PartitionOverview in overview.ts

-- The queues that were last used, or seen to hold something.
local MAX_QUEUES = 1000
local FORGET_IDLE_QUEUE_MS = 7 * 24 * 3600 * 1000

local last = input.limit - 1

local function scoreAt(set, rank)
  return tonumber(call('ZRANGE', set, rank, rank, 'WITHSCORES')[2])
end

local function describeQueue(name)
  local function own(part)
    return key('queue', name, part)
  end
  local queue = { name = name, running = call('LLEN', own('active')), unserved = {} }
  local function waitsSince(at)
    queue.oldest = at and at <= now and math.min(queue.oldest or at, at) or queue.oldest
  end

  -- With no worker to promote them, due jobs stay among the delayed.
  local due, firstDueAt = Outbox.dueAmongDelayed(name)
  queue.waiting = call('LLEN', own('wait')) + call('LLEN', own('paused')) + call('ZCARD', own('prioritized')) + due
  queue.later = call('ZCARD', own('delayed')) - due
  waitsSince(firstDueAt)
  for _, jobId in pairs({ call('LINDEX', own('wait'), -1) or nil, call('ZRANGE', own('prioritized'), 0, 0)[1] }) do
    waitsSince((Ticket.get(name .. ':' .. jobId) or {}).readyAt)
  end

  for _, group in ipairs(call('SMEMBERS', key('unplaced', name))) do
    local parked = key('parked', group)
    local id, count = call('ZRANGE', parked, 0, 0)[1], call('ZCARD', parked)
    local run = id and Run.get(Ticket.get(id).run)
    local reason = run and Fit.reason(run)
    queue.waiting, queue.later = queue.waiting + count, math.max(queue.later - count, 0)
    waitsSince(scoreAt(parked, 0))
    table.insert(queue.unserved, reason and { needs = run.job or run.kind, reason = reason, count = count } or nil)
  end

  local meta = call('HMGET', own('meta'), 'paused', 'concurrency', 'max')
  queue.paused, queue.limited = meta[1] ~= false, (meta[2] or meta[3]) ~= false
  return queue
end

local queues, failing, halted = {}, {}, {}
for _, name in ipairs(call('ZREVRANGE', key('queues'), 0, MAX_QUEUES - 1)) do
  local queue = describeQueue(name)
  if queue.waiting + queue.running + queue.later > 0 then
    call('ZADD', key('queues'), now, name)
  end
  queues[#queues + 1] = queue
end
call('ZREMRANGEBYSCORE', key('queues'), '-inf', now - FORGET_IDLE_QUEUE_MS)
for index, subject in ipairs(call('ZREVRANGE', key('failing', 'order'), 0, last)) do
  failing[index] = decode(call('HGET', key('failing'), subject))
end
for index, name in ipairs(call('ZRANGE', key('halted'), 0, last)) do
  halted[index] = { schedule = name, why = Schedule.get(name).halted }
end

local overdue, lateBy = {}, now - input.overdueMs
for index, name in ipairs(call('ZRANGEBYSCORE', key('due'), '-inf', lateBy, 'LIMIT', 0, input.limit)) do
  overdue[index] = { schedule = name, tick = Schedule.get(name).next }
end

return {
  schedules = call('ZCARD', key('names')),
  overdue = { count = call('ZCOUNT', key('due'), '-inf', lateBy), first = overdue },
  halted = { count = call('ZCARD', key('halted')), first = halted },
  failing = { count = call('HLEN', key('failing')), first = failing },
  queues = queues,
}
