-- Opens plain runs.

local PlainJobs = require('bullmq.plain-jobs')
local Queue = require('bullmq.queue')
local FastPath = require('fast-path.fast-path')
local Groups = require('fast-path.groups')
local Indexes = require('model.indexes')
local Queues = require('model.queues')
local Run = require('model.run')
local Bulk = require('storage.bulk')
local Call = require('storage.call')
local Values = require('storage.values')
local Writes = require('storage.writes')

local append, now, pack = FastPath.append, Call.now, cmsgpack.pack

local NOW = Values.digits(now)
-- stylua: ignore
local PLAIN_FIELDS = {
  id = true, job = true, queue = true, work = true, group = true, policy = true, trace = true,
  parent = true, slot = true,
}

---@param queue Queue
---@param requests RunRequest[]
---@return fun()
local function planQueue(queue, requests)
  assert(Queue.isUnlimited(queue))
  local names = {}
  for index = 1, #requests do
    names[#names + 1] = requests[index].group
  end
  local groups = names[1] and Groups.of(queue)
  if groups then
    Groups.load(groups, names)
  end

  return function()
    local ids, records, data, backlogs, members = {}, {}, {}, {}, {}
    local indexes, groupedIds, byJob, byParent = {}, {}, {}, {}
    for index = 1, #requests do
      local request = requests[index]
      local id, job, work, group = request.id, request.job, request.work, groups and groups.byName[request.group]
      if group then
        group.opened, group.waiting = group.opened + 1, group.waiting + 1
        local place, backlog = #backlogs + 1, groups.backlogs .. group.name
        backlogs[place], members[place] = backlog, string.format('%012d%s', group.opened, id)
        indexes[place], groupedIds[place] = Indexes.ofGroup(group.name), id
        Writes.expect(backlog, 'zset')
        Writes.expect(indexes[place], 'zset')
        Groups.place(groups, group)
      end
      local policy = request.policy and next(request.policy) and request.policy
      local others = (policy or request.trace or request.slot)
        and { policy = policy, trace = request.trace, parent = request.parent, slot = request.slot }
      records[index] = pack('waiting', now, queue.name, job, 0, work, request.group, group and group.opened, others)
      ids[index], data[index] = id, Run.payloadIn(work)
      append(byJob, job, id)
      if others and others.parent then
        append(byParent, others.parent, id)
      end
    end
    Writes.addEach(#backlogs, function(index)
      return 'ZADD', backlogs[index], NOW, members[index]
    end, function(index)
      return 'ZADD', indexes[index], NOW, groupedIds[index]
    end)
    Bulk.sendPairs('HSET', Run.key, ids, records)
    Bulk.sendPairs('ZADD', Indexes.all.open, NOW, ids)
    for job, ofJob in pairs(byJob) do
      Bulk.sendPairs('ZADD', Indexes.ofJob('open', job), NOW, ofJob)
    end
    Bulk.sendPairs('ZADD', Indexes.ofQueue(queue.name), NOW, ids)
    for parent, children in pairs(byParent) do
      Bulk.sendPairs('ZADD', Indexes.ofParent('open', parent), NOW, children)
    end
    PlainJobs.add(queue, requests, data)
    Queues.noteUsed(queue.name)
    if groups then
      Groups.save(groups)
    end
  end
end

---@param input { runs: RunRequest[] }
return FastPath.of(function(input)
  local requests, answers, steps = input.runs, {}, {}
  assert(#requests <= FastPath.MAX_RUNS)
  local byQueue = FastPath.byName(function()
    return {}
  end)
  for index = 1, #requests do
    local request = requests[index]
    FastPath.assertOnly(request, PLAIN_FIELDS)
    FastPath.assertPlain(request.policy)
    assert(request.id and request.job and #request.work <= Run.SMALL_WORK_BYTES)
    local ofQueue = byQueue[request.queue]
    ofQueue[#ofQueue + 1], answers[index] = request, true
  end
  for name, ofQueue in pairs(byQueue) do
    steps[#steps + 1] = planQueue(Queue.get(name), ofQueue)
  end

  return function()
    for _, step in ipairs(steps) do
      step()
    end
    return answers
  end
end)
