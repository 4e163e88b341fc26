-- Gives up the producer's lease, so that a standby need not wait for it to run out.
--
--   in   producer, token?
--   out  nothing

local ProducerLease = require('model.producer-lease')
local Script = require('storage.script')

---@param input { producer: string, token?: string }
return Script.run(function(input)
  ProducerLease.resign(input.producer, input.token)
end)
