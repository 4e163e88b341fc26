-- Reads the names of the queues in use.
--
--   in   limit
--   out  those that were last used

return call('ZREVRANGE', key('queues'), 0, input.limit - 1)
