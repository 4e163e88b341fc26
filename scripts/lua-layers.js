// The rules that keep the Lua in shape; docs/internals/scripts.md gives the reasons.

/** A file may require those of its own layer and of the layers before it. */
const LAYERS = ['storage', 'bullmq', 'model', 'gates', 'lifecycle', 'fast-path', 'commands'];

/** What a script may ask of Redis while it is still deciding. */
const READS = new Set(
  `EXISTS GET HEXISTS HGET HGETALL HKEYS HLEN HMGET HSCAN HSTRLEN HVALS LINDEX LLEN LPOS LRANGE PTTL SCAN SCARD SISMEMBER
  SMEMBERS SSCAN TIME XRANGE XREVRANGE ZCARD ZCOUNT ZMSCORE ZRANGE ZRANGEBYLEX ZRANGEBYSCORE
  ZRANK ZREVRANGE ZREVRANGEBYSCORE ZSCAN ZSCORE`.split(/\s+/),
);

const layerOf = (path) => LAYERS.indexOf(path.split('/')[0]);

const requiresOf = (source) =>
  [...source.matchAll(/\brequire\('([\w.-]+)'\)/g)]
    .filter(([, name]) => name !== 'constants')
    .map(([, name]) => `${name.replaceAll('.', '/')}.lua`);

function* cyclesFrom(files, trail, cleared) {
  for (const next of requiresOf(files.get(trail.at(-1)) ?? '')) {
    if (trail.includes(next)) yield `a cycle: ${[...trail, next].join(' -> ')}`;
    else if (!cleared.has(next)) yield* cyclesFrom(files, [...trail, next], cleared);
  }
  cleared.add(trail.at(-1));
}

function* faultsOf(path, source, files) {
  if (layerOf(path) < 0) yield `${path} is in no layer`;
  for (const other of requiresOf(source)) {
    if (!files.has(other)) yield `${path} requires ${other}, which does not exist`;
    else if (layerOf(other) > layerOf(path) || other.startsWith('commands/'))
      yield `${path} may not require ${other}`;
  }
  const calls = source.matchAll(/\bredis\.p?call\b\(?\s*'?(\w*)|\bread(?:Many)?\(\s*'(\w+)/g);
  for (const [, direct, command = direct] of path === 'storage/writes.lua' ? [] : calls) {
    if (!READS.has(command))
      yield `${path} sends "${command}", which is not known to be a read; use Writes.add`;
  }
  if (
    !path.startsWith('bullmq/') &&
    /key\('queue'|queue\.(prefix|wait|active|delayed)\b/.test(source)
  )
    yield `${path} knows BullMQ's keys, as only bullmq/ may`;
}

/** `files` maps each path to its source. */
export function layerFaults(files) {
  const cleared = new Set();
  return [...files].flatMap(([path, source]) => [
    ...faultsOf(path, source, files),
    ...cyclesFrom(files, [path], cleared),
  ]);
}
