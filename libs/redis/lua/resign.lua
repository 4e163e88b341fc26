-- Gives up the producer's lease, so that a standby need not wait for it to run out.
--
--   in   producer, token?
--   out  nothing

call('ZREM', key('producers'), input.producer)
if call('GET', key('producer')) == input.token then
  call('DEL', key('producer'))
end
