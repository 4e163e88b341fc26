-- Reads one run, as stored.
--
--   in   id
--   out  { record, work?, attempts }, or nothing

return Run.read(input.id)
