-- A child's side of `children`. Its parent has a slot for it, which its outcome is sent to fill.

local Partitions = require('model.partitions')
local Relay = require('model.relay')

---@class Slot
---@field parent string
---@field slot string The child's place in the list, a space and the id of the step.

local Child = {}

---@param parent string
---@param slot string
---@param id string The child's.
---@param ending Receipt
function Child.report(parent, slot, id, ending)
  -- stylua: ignore
  Relay.send(Partitions.ofRun(parent), {
    'child-ended', parent, slot, id,
    ending.state, ending.reason or false, ending.result or false, ending.error or false,
  })
end

-- For a child that has a key, whose id its parent could not know.
---@param wanted Slot
---@param id string
function Child.introduce(wanted, id)
  Relay.send(Partitions.ofRun(wanted.parent), { 'child-made', wanted.parent, wanted.slot, id })
end

-- All that its outcome is to fill. A run that holds a key can stand for the children of other parents too.
---@param run Run
---@return Slot[]
function Child.slotsOf(run)
  local slots = { run.slot and { parent = run.parent, slot = run.slot } }
  for _, other in ipairs(run.otherSlots or {}) do
    slots[#slots + 1] = other
  end
  return slots
end

-- Has an open run fill one more.
---@param run Run
---@param wanted Slot
function Child.addSlot(run, wanted)
  for _, own in ipairs(Child.slotsOf(run)) do
    if own.parent == wanted.parent and own.slot == wanted.slot then
      return
    end
  end
  run.otherSlots = run.otherSlots or {}
  table.insert(run.otherSlots, { parent = wanted.parent, slot = wanted.slot })
end

return Child
