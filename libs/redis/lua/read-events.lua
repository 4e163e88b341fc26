-- Reads changes of state, and asks for them to go on being written.
--
--   in   after? (the number of the last entry read), limit
--   out  { entries: [{ number, events }], latest }

local entries, latest = Events.read(input.after, input.limit)
return { entries = entries, latest = latest }
