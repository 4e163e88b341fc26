-- A worker's whole turn on one queue: records how its attempts ended, finishes their jobs, takes the
-- next jobs, and starts attempts for them. It is safe to repeat with `recovering`.
--
--   in   a Turn
--   out  grants     the attempts to start; see grant.lua
--        handovers  [{ jobId, fields, run? }]: foreign jobs to finish through BullMQ
--        processes  how many to start, for runs that wait for one
--        readyIn?   in how many milliseconds to ask again

local fastFinishAndFetch = require('fast-path.finish-and-fetch')
local Script = require('storage.script')

---@param input Turn
return Script.run(function(input)
  return fastFinishAndFetch(input) or require('lifecycle.finish-and-fetch')(input)
end)
