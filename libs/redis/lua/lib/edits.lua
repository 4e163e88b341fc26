-- What was done to each schedule, and by whom, newest first.

local KEPT = 100
local KEPT_AFTER_REMOVAL_MS = DEFAULTS.ttlSecondsAfterFinished * 1000

-- A first creation is left out, as the schedule's own record has its time.
function Edits.note(name, entry)
  local list = name and key('edits', name)
  if not list or entry.action == 'created' and call('PERSIST', list) == 0 then
    return
  end
  entry.at, entry.by = now, input.by
  call('LPUSH', list, cjson.encode(entry))
  call('LTRIM', list, 0, KEPT - 1)
  if entry.action == 'removed' or call('HEXISTS', key('definitions'), name) == 0 and entry.action ~= 'created' then
    call('PEXPIRE', list, KEPT_AFTER_REMOVAL_MS)
  end
end

-- The entries, and whether older ones may have been dropped.
function Edits.read(name)
  local entries = call('LRANGE', key('edits', name), 0, -1)
  return entries, #entries >= KEPT
end
