-- Reads schedules with their definitions.
--
--   in   names
--   out  those that exist

return Schedule.withDefinitions(input.names)
