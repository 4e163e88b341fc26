std = 'lua51'
max_line_length = 120
read_globals = { 'redis', 'cjson', 'cmsgpack', 'KEYS', 'ARGV' }
-- Redis has none of these.
not_globals = { 'io', 'os', 'print', 'debug', 'package', 'dofile', 'loadfile' }
exclude_files = { 'libs/redis/lua/types' }
