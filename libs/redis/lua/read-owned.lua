-- Reads what owners hold.
--
--   in   owners, withNames?
--   out  { names (of their schedules), cutovers (those that any of them has been given) }

local names, cutovers = {}, {}
for _, owner in ipairs(input.owners) do
  cutovers[#cutovers + 1] = call('HGET', key('cutovers'), owner) or nil
  for _, name in ipairs(input.withNames and call('SMEMBERS', key('owned', owner)) or {}) do
    names[#names + 1] = name
  end
end
return { names = names, cutovers = cutovers }
