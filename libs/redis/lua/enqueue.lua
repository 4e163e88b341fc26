-- Opens a run, unless its key is already taken.
--
--   in   id, template, at? or delayMs?, key?, keyTtlMs?
--   out  { id, created }

if input.key then
  -- The length keeps job "a" with key "b:c" apart from job "a:b" with key "c".
  local claim = key('key', #input.template.job, input.template.job, input.key)
  if not call('SET', claim, input.id, 'NX', 'PX', input.keyTtlMs) then
    return { id = call('GET', claim), created = false }
  end
end

local scheduledAt = input.at or now + (input.delayMs or 0)
Run.open(Run.new(input.id, scheduledAt, input.template), input.template.work)
return { id = input.id, created = true }
