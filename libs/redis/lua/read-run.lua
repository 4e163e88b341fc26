-- Reads one run, as stored.
--
--   in   id
--   out  { record, work? }, or nothing

return Run.read(input.id)
