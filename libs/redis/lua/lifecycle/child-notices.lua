-- Receives the notices between parents and their children.

local Suspension = require('gates.suspension')
local Runs = require('lifecycle.runs')
local Child = require('model.child')
local Children = require('model.children')
local Partitions = require('model.partitions')
local Receipts = require('model.receipts')
local Relay = require('model.relay')
local Run = require('model.run')
local Format = require('storage.format')

local LOST = { state = 'failed', reason = 'Damaged' }

return {
  ---@param parent string
  ---@param slot string
  ---@param ... any The child's outcome.
  ended = function(parent, slot, ...)
    local run = Children.noteEnded(parent, slot, { ... })
    if run then
      Suspension.wake(run)
    end
  end,

  made = Children.noteId,

  -- A run that only holds the child's key is somebody else's, and goes on.
  ---@param id string
  ---@param parent string
  cancel = function(id, parent)
    local run = Run.get(id)
    if run and run.parent == parent and Runs.enforce(run) then
      run.cancelledByParent = true
      Runs.close(run, 'cancelled', 'Cancelled')
    end
  end,

  -- An outcome that was sent in the usual way arrives before this answer.
  ---@param id string
  ---@param parent string
  ---@param slot string
  ask = function(id, parent, slot)
    local run = Run.get(id)
    if not run or run.finishedAt then
      Child.report(parent, slot, id, run and Receipts.of(run) or Receipts.get(id) or LOST)
    end
  end,

  -- The answer arrives after the id of every child that this partition has made.
  ---@param parent string
  ---@param step string
  askPartition = function(parent, step)
    Relay.send(Partitions.ofRun(parent), { 'partition-answered', parent, step, Partitions.own })
  end,

  -- Once the last has answered, a child whose id is still unknown has been lost.
  ---@param parent string
  ---@param step string
  ---@param partition integer
  partitionAnswered = function(parent, step, partition)
    if partition + 1 < tonumber(Format.partitions) then
      return Relay.send(partition + 1, { 'ask-partition', parent, step })
    end
    local run = Children.giveUpUnknown(parent, step)
    if run then
      Suspension.wake(run)
    end
  end,
}
