-- Reads the live producers and workers.
--
--   in   nothing
--   out  [Process]

local Processes = require('model.processes')
local Script = require('storage.script')

return Script.run(Processes.all)
