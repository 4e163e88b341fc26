-- Cancels some more of the runs of removed schedules.
--
--   in   nothing
--   out  whether there are more

local Removal = require('lifecycle.removal')
local Script = require('storage.script')

return Script.run(Removal.continue)
