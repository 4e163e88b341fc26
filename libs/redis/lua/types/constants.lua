---@meta constants
-- The values that Lua shares with TypeScript. bundle.ts supplies them.

---@class Defaults
---@field terminationGracePeriodSeconds number
---@field backoffLimit integer
---@field completions integer
---@field parallelism integer
---@field backoff { seconds: number, maxSeconds: number }
---@field ttlSecondsAfterFinished number
---@field history table<'schedule'|'job', table<Bucket, integer>>

---@class Constants
---@field FORMAT_VERSION integer
---@field DEFAULTS Defaults
local constants = {}

return constants
