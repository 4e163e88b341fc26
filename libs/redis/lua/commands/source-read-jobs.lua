-- Reads a page of the jobs in one state of a BullMQ queue.
--
--   out  each job with its entry. A page of large jobs ends early

local Source = require('bullmq.source')
local SourceJob = require('bullmq.source-job')

local PAGE_BYTES = 2 * 1024 * 1024

---@param input { state: SourceState, after?: SourceCursor, count: integer, idPrefix?: string }
return Source.run(function(input)
  local page, bytes, idPrefix = {}, 0, input.idPrefix or ''
  for index, entry in ipairs(Source.entries(input)) do
    local job = entry.id:sub(1, #idPrefix) == idPrefix and SourceJob.read(entry.id) or nil
    page[index], bytes = { entry = entry, job = job }, bytes + (job and job.bytes or 0)
    if bytes > PAGE_BYTES then
      break
    end
  end
  return page
end)
