-- Reads one page of runs, newest first.
--
--   in   buckets, schedule?, limit, before? { at, id } (the last run of the previous page)
--   out  [{ record, work?, attempts }]: up to `limit` of the newest runs before that one

local PAGE_BYTES = 4 * 1024 * 1024

-- Redis orders equal scores by bytes, where Lua's own comparison follows the server's locale.
local function bytesBefore(a, b)
  for index = 1, math.min(#a, #b) do
    if a:byte(index) ~= b:byte(index) then
      return a:byte(index) < b:byte(index)
    end
  end
  return #a < #b
end

local function older(a, b)
  return a.at < b.at or a.at == b.at and bytesBefore(a.id, b.id)
end

local function entries(index, first, last)
  local flat, found = call('ZREVRANGE', index, first, last, 'WITHSCORES'), {}
  for position = 1, #flat, 2 do
    found[#found + 1] = { id = flat[position], at = tonumber(flat[position + 1]) }
  end
  return found
end

-- Bisects, as the run that ended the previous page may have left the index since.
local function rankAfter(index, before)
  local low, high = call('ZCOUNT', index, '(' .. before.at, '+inf'), call('ZCOUNT', index, before.at, '+inf')
  while low < high do
    local middle = math.floor((low + high) / 2)
    if older(entries(index, middle, middle)[1], before) then
      high = middle
    else
      low = middle + 1
    end
  end
  return low
end

local candidates = {}
for _, bucket in ipairs(input.buckets) do
  local index = input.schedule and key('runs', bucket, 'schedule', input.schedule) or key('runs', bucket)
  local first = input.before and rankAfter(index, input.before) or 0
  for _, entry in ipairs(entries(index, first, first + input.limit - 1)) do
    candidates[#candidates + 1] = entry
  end
end
table.sort(candidates, function(a, b)
  return older(b, a)
end)

local page, bytes = {}, 0
for position = 1, math.min(#candidates, input.limit) do
  page[position] = Run.read(candidates[position].id)
  bytes = bytes + #page[position].record + #(page[position].work or '')
  for _, attempt in ipairs(page[position].attempts) do
    bytes = bytes + #attempt
  end
  if bytes > PAGE_BYTES then
    break
  end
end
return page
