-- A run whose handler has suspended waits until one of the steps that it waits for is over. Whether that
-- is so is read from the steps each time, so a message or an outcome that comes early cannot be missed.

local Children = require('model.children')
local isWaitOver = require('model.is-wait-over')
local Steps = require('model.steps')
local Task = require('model.task')
local Transitions = require('model.transitions')
local Call = require('storage.call')

local MAX_NAMED = 5

-- Of several waits, the later kind here is shown.
local REASONS = {
  sleep = { rank = 1, 'Sleeping' },
  receive = { rank = 2, 'WaitingForMessage' },
  children = { rank = 3, 'WaitingForChildren' },
}

---@class Suspension: Gate
local Suspension = { name = 'suspended' }

---@param run Run
---@param task Task
---@return string?, string?, nil, number?
function Suspension.check(run, task)
  if not task.waitsFor then
    return nil
  end
  local shown, wakeAt
  for _, id in ipairs(task.waitsFor) do
    local step = Steps.get(run, id)
    if not step or isWaitOver(run, step) then
      return nil
    end
    local reason = REASONS[step.kind]
    shown = shown and shown.rank > reason.rank and shown or reason
    wakeAt = step.wakeAt and math.min(step.wakeAt, wakeAt or step.wakeAt) or wakeAt
  end
  if shown then
    return 'suspended:' .. run.id, shown[1], nil, wakeAt
  end
end

function Suspension.hold(_, task)
  if task.waitsFor and task.lease then
    task.waitsFor = nil
    Task.save(task)
  end
end

-- The steps with children that a task waits for.
---@param run Run
---@param task? Task
---@return RunStep[]
local function withChildren(run, task)
  local steps = {}
  for _, id in ipairs(task and task.waitsFor or {}) do
    local step = Steps.get(run, id)
    steps[#steps + 1] = step and step.pending and step or nil
  end
  return steps
end

function Suspension.review(run, task)
  for _, step in ipairs(withChildren(run, task)) do
    Children.ask(run, step)
  end
  local waitKey, reason = Suspension.check(run, task)
  return not waitKey, reason
end

function Suspension.blockers(run)
  local step = run.withChildren and withChildren(run, Task.firstOf(run))[1]
  return step and (Children.unfinished(run, step, MAX_NAMED)) or {}
end

-- The waits that a run has suspended for, each with the first of its unfinished children.
---@param run Run
---@param named integer
---@return { step: RunStep, children: string[], isOver: boolean }[]
function Suspension.waits(run, named)
  local waits, searched = {}, 0
  for _, task in ipairs(run.steps and Task.allOf(run) or {}) do
    for _, id in ipairs(task.waitsFor or {}) do
      local step = Steps.get(run, id)
      if step then
        local children = {}
        if (step.pending or 0) > 0 and searched < MAX_NAMED then
          children, searched = Children.unfinished(run, step, named), searched + 1
        end
        waits[#waits + 1] = { step = step, children = children, isOver = isWaitOver(run, step) }
      end
    end
  end
  return waits
end

-- To be called when a message has come, or the last of some children has ended.
---@param run Run
function Suspension.wake(run)
  for _, task in ipairs(run.finishedAt and {} or Task.allOf(run)) do
    local isAsleep = task.parked == 'suspended:' .. run.id or (task.readyAt or 0) > Call.now
    if task.waitsFor and isAsleep and not Suspension.check(run, task) then
      Transitions.makeReady(task, Call.now)
    end
  end
end

return Suspension
