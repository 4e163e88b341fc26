-- A run that suits the worker waits while that worker has too little free for it, or no warm
-- process. It waits with those that have found no worker, so any worker with room can take it.

local Placement = require('gates.placement')
local Offer = require('model.offer')

---@type Gate
return {
  check = function(run, task, offer)
    local shortage = Offer.shortage(offer, run)
    if shortage == 'process' then
      offer.cold[task.id] = true
      Offer.spend(offer, run)
    end
    if shortage then
      return Placement.enlist(run)
    end
  end,
}
