-- A caller may ask for a result just after history has let the run go, so trimming leaves a receipt
-- for a little while: for any run that somebody awaits, and any whose id was handed to a caller.

local AWAITED_MS = 10 * 60000
local UNCLAIMED_MS = 60000

-- How a finished run ended: its state and reason, and the entry of the attempt that decided it.
function Receipt.of(run)
  local receipt, latest = { state = run.state, reason = run.reason }, 0
  for _, entry in ipairs(Journal.entries(run)) do
    local decides = (run.state == 'succeeded') == not entry.cause and entry.cause ~= 'RunFailed'
    if decides and entry.attempt > latest then
      latest, receipt.result, receipt.error = entry.attempt, entry.result, entry.error
      receipt.resultDropped = entry.resultDropped
    end
  end
  return receipt
end

function Receipt.leave(run)
  local handedOut = not Run.isTickId(run.id)
  local ms = run.awaited and AWAITED_MS or handedOut and run.finishedAt + UNCLAIMED_MS - now or 0
  if ms > 0 then
    call('SET', key('receipt', run.id), cmsgpack.pack(Receipt.of(run)), 'PX', digits(ms))
  end
end

function Receipt.get(id)
  local stored = call('GET', key('receipt', id))
  return stored and cmsgpack.unpack(stored)
end
