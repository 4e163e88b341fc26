-- Changes the limits that a queue sets for each of its groups, and decides anew for one batch of the
-- groups. A stricter limit holds at once. The batches find those that a looser one lets go, as the
-- audit would in time.
--
--   in   queue, limits? (as in GroupLimits, where false removes one), cursor? (from the previous call)
--   out  { limits (those now in force), cursor? (unless this was the last batch) }

local Queue = require('bullmq.queue')
local Group = require('model.group')
local Queues = require('model.queues')
-- It places the edited groups when the call ends.
local _ = require('model.rotation')
local Script = require('storage.script')
local Writes = require('storage.writes')

local BATCH = 500

---@param input { queue: string, limits?: table<string, number|false>, cursor?: string }
return Script.run(function(input)
  local queue, cursor, page = Queue.get(input.queue), '0', {}
  if input.limits then
    Queue.setGroupLimits(queue, input.limits)
    Queues.noteSettingsChanged(queue.name)
  end
  if input.limits or input.cursor then
    cursor, page = unpack(Writes.read('ZSCAN', Queues.groupsOf(queue.name), input.cursor or '0', 'COUNT', BATCH))
  end
  for index = 1, #page, 2 do
    Group.edit(queue.name, page[index])
  end
  return { limits = queue.perGroup, cursor = cursor ~= '0' and cursor or nil }
end)
