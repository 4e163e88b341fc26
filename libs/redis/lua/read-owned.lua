-- Reads which schedules an owner holds.
--
--   in   owner
--   out  their names

return call('SMEMBERS', key('owned', input.owner))
