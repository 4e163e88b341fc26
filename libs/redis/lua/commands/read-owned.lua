-- Reads what an owner holds.
--
--   in   owner, cursor? (`0` to begin reading the names of its schedules)
--   out  { cutover? (its latest), names, cursor? (if there are more names) }

local Call = require('storage.call')
local Hash = require('storage.hash')
local Script = require('storage.script')
local Writes = require('storage.writes')

local NAMES_A_CALL = 10000

---@param input { owner: string, cursor?: string }
return Script.run(function(input)
  local page = input.cursor
      and Writes.read('SSCAN', Call.key('owned', input.owner), input.cursor, 'COUNT', NAMES_A_CALL)
    or { '0', {} }
  return {
    cutover = Hash.get(Call.key('cutovers'), input.owner),
    names = page[2],
    cursor = page[1] ~= '0' and page[1] or nil,
  }
end)
