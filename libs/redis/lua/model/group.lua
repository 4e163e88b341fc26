-- A group's record. It is made when the group is first needed, and deleted once it says nothing.
-- Whoever changes a group marks it as changed, and rotation.lua then decides when its next turn is.

local Call = require('storage.call')
local Records = require('storage.records')
local Writes = require('storage.writes')

---@class Group
---@field id string `<queue>:<name>`
---@field queue string
---@field name string
---@field opened integer How many runs it has been given. This orders those that are due at one instant.
---@field parts table<string, integer> How many tasks each part of its backlog has.
---@field running table<string, true> Its tasks that have a lease.
---@field overruns? table<string, { run: string, expiresAt: number }> See group-overruns.lua.
---@field turn? integer The priority in whose rotation it stands.
---@field size? integer Its score in the queue's list of groups, which is minus the size of its backlog.
---@field taken? integer How many runs it has been offered in a turn that is not over.
---@field wakeAt? number Its timer, for when time alone may give it a turn.
---@field dueBy? number When all its tasks will be due, unless they are.
---@field expiresAt? number When to delete it, if it is idle, or to free the slot of an overrun.
---@field limits? GroupLimits Those that it has of its own.
---@field paused? true
---@field heldUntil? number
---@field starts? number[] See start-log.lua.
---@field parkedRank? number That of the last of its tasks to wait for a worker.

---@param id string
---@return string queue, string name
local function split(id)
  local colon = id:find(':', 1, true)
  return id:sub(1, colon - 1), id:sub(colon + 1)
end

-- The part of a backlog for runs that are new and have no priority, which is mostly the only one.
local USUAL_PART = 'new-0'

---@param parts table<string, integer>
---@return table<string, integer>|integer # A bare count, unless there is another part than the usual one.
local function encodeParts(parts)
  local part, count = next(parts)
  return not part and 0 or part == USUAL_PART and not next(parts, part) and count or parts
end

-- The usual fields are bare values, and the rest a map, for the reason that run-codec.lua gives.
local stored = Records.open(Call.key('groups'), {
  idField = 'id',
  encode = function(group)
    local opened, parts, running, turn, size = group.opened, group.parts, group.running, group.turn, group.size
    group.queue, group.name, group.opened, group.parts = nil, nil, nil, nil
    group.running, group.turn, group.size = nil, nil, nil
    return cmsgpack.pack(opened, encodeParts(parts), running, turn, size, next(group) and group or nil)
  end,
  decode = function(packed, id)
    local opened, parts, running, turn, size, others = cmsgpack.unpack(packed)
    local queue, name = split(id)
    if type(parts) == 'number' then
      parts = parts > 0 and { [USUAL_PART] = parts } or {}
    end
    -- stylua: ignore
    local group = {
      id = id, queue = queue, name = name,
      opened = opened + 0, parts = parts, running = running, turn = turn, size = size,
    }
    if others then
      for field, value in pairs(others) do
        group[field] = value
      end
    end
    return type(parts) == 'table' and type(running) == 'table' and group or nil
  end,
})

local Group = {
  key = stored.key,
  split = split,
  ---@type fun(id: string): Group?
  get = stored.get,
  prefetch = stored.prefetch,
  save = stored.save,
  delete = stored.delete,
}

-- In the order of their first changes, which is the order in which they join a rotation.
---@type Group[], table<Group, boolean>
local changed, isChanged = {}, {}

---@param queue string
---@param name string
---@return Group?
function Group.find(queue, name)
  return stored.get(queue .. ':' .. name)
end

-- The group, for a caller who may change it.
---@param queue string
---@param name string
---@return Group
function Group.edit(queue, name)
  local id = queue .. ':' .. name
  local group = stored.get(id)
  if not group then
    group = { id = id, queue = queue, name = name, opened = 0, parts = {}, running = {} }
    stored.save(group)
  end
  if not isChanged[group] then
    changed[#changed + 1], isChanged[group] = group, true
  end
  return group
end

-- Calls a function for each group that has been edited since the last call.
---@param visit fun(group: Group)
function Group.takeChanged(visit)
  for index = 1, #changed do
    local group = changed[index]
    visit(group)
    changed[index], isChanged[group] = nil, false
  end
end

-- How many of its slots are taken.
---@param group Group
---@return integer
function Group.countRunning(group)
  local count = 0
  for _ in pairs(group.running) do
    count = count + 1
  end
  if group.overruns then
    for _ in pairs(group.overruns) do
      count = count + 1
    end
  end
  return count
end

Writes.beforeCommit(function()
  assert(not changed[1], 'a script that edits a group must require model.rotation')
end)

return Group
