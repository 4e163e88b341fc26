-- Reads Job Schedulers and repeatable jobs of a BullMQ queue.
--
--   out  each that still exists, with its next job if that has the id that later releases give it.
--        A page of large ones ends early, and `read` says how many of the keys it covers

local Source = require('bullmq.source')
local SourceJob = require('bullmq.source-job')
local Call = require('storage.call')
local Hash = require('storage.hash')
local Writes = require('storage.writes')

local PAGE_BYTES = 2 * 1024 * 1024

---@param input { keys: string[] }
return Source.run(function(input)
  local repeats, bytes, read = {}, 0, 0
  while read < #input.keys and bytes <= PAGE_BYTES do
    read = read + 1
    local key = input.keys[read]
    local next = Writes.read('ZSCORE', Call.key('repeat'), key)
    if next then
      local jobId = 'repeat:' .. key .. ':' .. next
      local fields, job = Hash.all(Call.key('repeat', key)), SourceJob.read(jobId)
      local score = Writes.read('ZSCORE', Call.key('delayed'), jobId) or nil
      repeats[#repeats + 1] = { key = key, next = tonumber(next), fields = fields, job = job, score = score }
      bytes = bytes + job.bytes + #(fields.data or '')
    end
  end
  return { repeats = repeats, read = read }
end)
