-- Most calls on a busy queue deal only with plain runs: ticks and enqueued runs that have no options but a
-- group and a back-off, and succeed at the first attempt. The fast path does such a call in tight loops. It does
-- all of a call or none of it, and must leave exactly what the general path would; fast-path.test.ts checks that.
--
-- A plan only reads, and asserts all that it relies on. So whatever it does not know, such as a new
-- field or a damaged record, sends the call to the general path.

local Events = require('model.events')
local Format = require('storage.format')

local FastPath = {
  -- Lua's stack must hold a call's ids.
  MAX_RUNS = 2000,
}

---@param plan fun(input: any): fun(): any It returns the function that makes its changes and gives the reply.
---@return fun(input: any): any # Gives nothing if the call is for the general path.
function FastPath.of(plan)
  return function(input)
    if Format.version >= 2 and not Events.areWanted() then
      local isPlain, apply = pcall(plan, input)
      return isPlain and apply()
    end
  end
end

---@param fields table
---@param known table<string, true>
function FastPath.assertOnly(fields, known)
  for name in pairs(fields) do
    assert(known[name])
  end
end

-- These matter only once an attempt has failed.
local PLAIN_POLICY = { backoffLimit = true, backoff = true }

---@param policy? Policy
function FastPath.assertPlain(policy)
  if policy then
    FastPath.assertOnly(policy, PLAIN_POLICY)
  end
end

-- The lists that a plan keeps for each job, or each queue, are made when they are first asked for.
---@generic T
---@param make fun(): T
---@return table<string, T>
function FastPath.byName(make)
  return setmetatable({}, {
    __index = function(all, name)
      all[name] = make()
      return all[name]
    end,
  })
end

---@param lists table<string, string[]>
---@param name string
---@param value string
function FastPath.append(lists, name, value)
  local list = lists[name]
  if list then
    list[#list + 1] = value
  else
    lists[name] = { value }
  end
end

return FastPath
