-- Opens runs, but for those whose key is taken.
--
--   in   runs  [{ id, template, at? or delayMs?, key?, keyTtlMs?, debounce?: { key, maxWaitMs? } }]
--   out  for each, { id, created }

-- The length keeps job "a" with key "b:c" apart from job "a:b" with key "c".
local function scoped(job, name)
  return #job .. ':' .. job .. ':' .. name
end

local function enqueue(request)
  local template, debounce = request.template, request.debounce
  if request.key then
    local claim = key('key', scoped(template.job, request.key))
    local id, expiresAt = (call('GET', claim) or ''):match('^(%S+) (%d+)$')
    if id and tonumber(expiresAt) > now then
      return { id = id, created = false }
    end
    call('SET', claim, string.format('%s %.0f', request.id, now + request.keyTtlMs), 'PX', request.keyTtlMs)
  end

  local run = Run.new(request.id, request.at or now + (request.delayMs or 0), template)
  if debounce then
    local created = Debounce.open(run, template.work, scoped(template.job, debounce.key), request.delayMs, debounce.maxWaitMs)
    return { id = run.id, created = created }
  end
  Run.open(run, template.work)
  return { id = run.id, created = true }
end

local answers = {}
for index, request in ipairs(input.runs) do
  answers[index] = enqueue(request)
end
return answers
