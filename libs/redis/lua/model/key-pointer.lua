-- In a key's home partition: which other partition owns the key. See src/key-owners.ts.

local Call = require('storage.call')
local Entries = require('storage.entries')
local Records = require('storage.records')
local SortedSet = require('storage.sorted-set')

local now = Call.now

local CHECKS = Call.key('key-pointers', 'checks')

local SHORTEST_WAIT_MS, LONGEST_WAIT_MS = 60000, 3600000

---@class KeyPointer
---@field name string The key's, as in key-owner.lua.
---@field partition integer
---@field version string It is new after each claim, even by the same partition.
---@field endsAt number When the key is expected to be free.

local stored = Records.open(
  Call.key('key-pointers'),
  Records.mapCodec(
    'name',
    cmsgpack.pack,
    cmsgpack.unpack,
    { partition = 'number', version = 'string', endsAt = 'number' }
  )
)

local KeyPointer = {
  ---@type fun(name: string): KeyPointer?
  get = stored.get,
  prefetch = stored.prefetch,
}

-- A key can outlast its time while its run is open, and the longer it has, the less often it is checked.
---@param pointer KeyPointer
local function checkLater(pointer)
  local wait = math.min(math.max(now - pointer.endsAt, SHORTEST_WAIT_MS), LONGEST_WAIT_MS)
  SortedSet.add(CHECKS, pointer.name, math.max(now, pointer.endsAt) + wait)
end

---@param pointer KeyPointer
function KeyPointer.set(pointer)
  stored.save(pointer)
  checkLater(pointer)
end

---@param name string
function KeyPointer.delete(name)
  stored.delete(name)
  SortedSet.remove(CHECKS, name)
end

-- Makes a pointer and its entry among the checks agree.
---@param name string
---@return KeyPointer?
function KeyPointer.mend(name)
  local pointer = stored.get(name)
  if pointer then
    Entries.ensure(CHECKS, name, now, true)
  else
    Entries.drop(CHECKS, name, stored.key)
  end
  return pointer
end

-- Those whose keys may be free by now. Each is put off, so that only one caller checks it.
---@param limit integer
---@return KeyPointer[]
function KeyPointer.takeDue(limit)
  local names, pointers = SortedSet.upTo(CHECKS, now, limit), {}
  stored.prefetch(names)
  for _, name in ipairs(names) do
    local pointer = stored.get(name) or KeyPointer.mend(name)
    if pointer then
      checkLater(pointer)
      pointers[#pointers + 1] = pointer
    end
  end
  return pointers
end

return KeyPointer
