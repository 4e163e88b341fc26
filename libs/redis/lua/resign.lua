-- Gives up the producer's lease, so that a standby need not wait for it to run out.
--
--   in   producer, token?
--   out  whether it was still held

call('ZREM', key('producers'), input.producer)
return call('GET', key('producer')) == input.token and call('DEL', key('producer')) == 1
