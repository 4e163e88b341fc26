-- Receives the notices between parents and their children.

local Suspension = require('gates.suspension')
local Runs = require('lifecycle.runs')
local Child = require('model.child')
local Children = require('model.children')
local Receipts = require('model.receipts')
local Run = require('model.run')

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
}
