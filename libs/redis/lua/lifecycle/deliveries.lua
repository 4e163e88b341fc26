-- Acts on what the relay has brought. To add a kind of notice, list its receiver here.

local ChildNotices = require('lifecycle.child-notices')
local enqueue = require('lifecycle.enqueue')
local receiveAnswer = require('lifecycle.receive-answer')
local Downstream = require('model.downstream')
local Relay = require('model.relay')
local Run = require('model.run')
local Values = require('storage.values')

---@type table<string, fun(...: any)>
local RECEIVERS = {
  ['child-ended'] = ChildNotices.ended,
  ['child-made'] = ChildNotices.made,
  ['cancel-child'] = ChildNotices.cancel,
  ['ask-child'] = ChildNotices.ask,
  ['ask-partition'] = ChildNotices.askPartition,
  ['partition-answered'] = ChildNotices.partitionAnswered,
  answer = receiveAnswer,
  link = Downstream.link,
  ['stop-waiting'] = Downstream.dropWaiter,
}

local REQUEST = { id = 'string', job = 'string', queue = 'string', work = 'string' }

---@param content any
---@return boolean
local function isSound(content)
  for _, notice in ipairs(content) do
    assert(RECEIVERS[notice[1]] and notice[2])
  end
  for _, request in ipairs(content.runs or {}) do
    assert(Values.fits(request, REQUEST))
  end
  return content[1] ~= nil or content.runs[1] ~= nil
end

-- After damage an entry can come again, and must not overwrite the runs that it has opened.
---@param requests RunRequest[]
---@return RunRequest[]
local function withoutOpened(requests)
  local ids, new = {}, {}
  for index, request in ipairs(requests) do
    ids[index] = request.id
  end
  Run.prefetch(ids)
  for _, request in ipairs(requests) do
    new[#new + 1] = not Run.get(request.id) and request or nil
  end
  return new
end

---@param entries Entry[]
return function(entries)
  for _, entry in ipairs(entries) do
    local _, json = Relay.split(entry)
    local _, content = pcall(cjson.decode, json)
    if select(2, pcall(isSound, content)) ~= true then
      Relay.setAside(entry)
    elseif content.runs then
      enqueue({ runs = withoutOpened(content.runs) })
    else
      for _, notice in ipairs(content) do
        RECEIVERS[notice[1]](unpack(notice, 2))
      end
    end
  end
end
