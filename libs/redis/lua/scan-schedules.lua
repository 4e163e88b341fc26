-- Reads schedules in the order of their names. One call looks at a bounded number of them.
--
--   in   limit, after?, search? (in the name, in lower case), needles (texts that the definition has)
--   out  { schedules, last? (the last name looked at, unless there are no more) }

local filtered = input.search or #input.needles > 0
local span = filtered and 5000 or input.limit
local names = call('ZRANGEBYLEX', key('names'), input.after and '(' .. input.after or '-', '+', 'LIMIT', 0, span)

local function matches(name)
  if input.search and not name:lower():find(input.search, 1, true) then
    return false
  end
  local definition = #input.needles > 0 and call('HGET', key('definitions'), name)
  for _, needle in ipairs(input.needles) do
    if not definition:find(needle, 1, true) then
      return false
    end
  end
  return true
end

local found, last = {}, names[span]
for _, name in ipairs(names) do
  found[#found + 1] = matches(name) and name or nil
  if #found == input.limit then
    last = name
    break
  end
end
return { schedules = Schedule.withDefinitions(found), last = last }
