-- Follows the events of queues, to learn which jobs somebody may have changed from outside.

local Queue = require('bullmq.queue')
local Writes = require('storage.writes')

-- For all queues together.
local EVENTS_A_CALL = 200

-- Those after which a job is not on its way to a worker.
local SUSPECT = { removed = true, delayed = true, completed = true, failed = true }

---@class Changes
---@field taskIds string[] Of the jobs that events have named.
---@field cursors table<string, string> By queue: the id of its latest event.
---@field incomplete? true There were more events than were read.
---@field cleaned? true Jobs were removed in bulk, which names none of them.

---@param changes Changes
---@param queue Queue
---@param entries { [1]: string, [2]: string[] }[]
local function note(changes, queue, entries)
  for index = #entries, 1, -1 do
    local _, event, field, jobId = unpack(entries[index][2], 1, 4)
    if event == 'cleaned' then
      changes.cleaned = true
    elseif SUSPECT[event] and field == 'jobId' then
      changes.taskIds[#changes.taskIds + 1] = queue.name .. ':' .. jobId
    end
  end
end

---@param names string[] Of queues.
---@param cursors table<string, string> As the last call gave them.
---@return Changes
return function(names, cursors)
  local changes, left = { taskIds = {}, cursors = {} }, EVENTS_A_CALL
  for _, name in ipairs(names) do
    local queue, after = Queue.get(name), tostring(cursors[name]):match('^%d+%-%d+$')
    local entries = Writes.read('XREVRANGE', queue.events, '+', after and '(' .. after or '-', 'COUNT', left + 1)
    changes.cursors[name] = entries[1] and entries[1][1] or after
    if #entries > left then
      changes.incomplete, entries[#entries] = true, nil
    end
    note(changes, queue, entries)
    left = left - #entries
  end
  return changes
end
