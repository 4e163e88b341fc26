-- Reads a page of a run's steps.
--
--   in   id, cursor?
--   out  nothing if there is no such run, or { steps (as JSON, in no order), cursor? }

local Run = require('model.run')
local Steps = require('model.steps')
local Script = require('storage.script')
local Writes = require('storage.writes')

-- Each may have 64 KiB.
local PAGE = '50'

---@param input { id: string, cursor?: string }
return Script.run(function(input)
  local run = Run.get(input.id)
  if not run then
    return nil
  end
  local steps, cursor, page = {}, unpack(Writes.read('HSCAN', Steps.keyOf(run.id), input.cursor or '0', 'COUNT', PAGE))
  for index = 2, #page, 2 do
    steps[#steps + 1] = page[index]
  end
  return { steps = steps, cursor = cursor ~= '0' and cursor or nil }
end)
