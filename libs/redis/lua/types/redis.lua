---@meta
-- What Redis gives a script. Only the type checker reads this file.

---@type string[]
KEYS = {}

---@type string[]
ARGV = {}

redis = {
  ---@type fun(command: string, ...: string|number): any
  call = nil,
  ---@type fun(command: string, ...: string|number): any
  pcall = nil,
  ---@type fun(message: string): table
  error_reply = nil,
  ---@type fun(text: string): string
  sha1hex = nil,
  ---@type fun(command: string, ...: string): boolean From Redis 7.
  acl_check_cmd = nil,
  ---@type fun(level: integer, message: string)
  log = nil,
  LOG_WARNING = 3,
}

cjson = {
  ---@type fun(value: any): string
  encode = nil,
  ---@type fun(json: string): any
  decode = nil,
}

cmsgpack = {
  ---@type fun(...: any): string
  pack = nil,
  ---@type fun(packed: string): ...
  unpack = nil,
}
