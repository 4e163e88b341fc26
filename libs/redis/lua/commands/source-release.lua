-- Deletes the held batch of a BullMQ queue, once the ledger has its runs. A later batch is left alone.

local Source = require('bullmq.source')
local Hash = require('storage.hash')

---@param input { heldKey: string, id: string }
return Source.run(function(input)
  if Hash.get(input.heldKey, 'id') == input.id then
    Hash.clear(input.heldKey)
  end
end)
