-- Reads schedules with their definitions.
--
--   in   names, or a page of them: limit, after?
--   out  those that exist

local names = input.names
  or call('ZRANGEBYLEX', key('names'), input.after and '(' .. input.after or '-', '+', 'LIMIT', 0, input.limit)
return Schedule.withDefinitions(names)
