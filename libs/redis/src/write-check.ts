import { type RedisFault, refusalIn } from './faults.js';
import type { Partition } from './partition.js';
import type { Store } from './store.js';

/**
 * Each command that the scripts write with, in a form that changes nothing: HASH stands for a key of
 * the wrong type, and ABSENT for one that does not exist. Redis decides on permission before either.
 */
const WRITES = [
  'COPY ABSENT HASH',
  'DEL ABSENT',
  'HDEL ABSENT field',
  'HSET ABSENT odd number ofArguments',
  'INCRBY HASH 1',
  'LPUSH HASH value',
  'LREM HASH 1 value',
  'LSET HASH 0 value',
  'LTRIM HASH 0 0',
  'PERSIST ABSENT',
  'PEXPIRE ABSENT 1',
  'RENAME ABSENT ABSENT',
  'RPUSH HASH value',
  'SADD HASH member',
  'SET ABSENT value XX',
  'SREM HASH member',
  'XADD HASH * field value',
  'XTRIM HASH MAXLEN 0',
  'ZADD HASH 0 member',
  'ZREM HASH member',
  'ZREMRANGEBYSCORE HASH 0 0',
];

const TRY_EACH = `
local keys, errors = { HASH = KEYS[1], ABSENT = KEYS[2] }, {}
for index, text in ipairs(redis.call('HEXISTS', KEYS[1], 'version') == 1 and ARGV or {}) do
  local command = {}
  for word in text:gmatch('%S+') do command[#command + 1] = keys[word] or word end
  local reply = redis.pcall(unpack(command))
  errors[index] = type(reply) == 'table' and reply.err or ''
end
return errors`;

export interface RefusedWrite {
  command: string;
  fault: RedisFault;
}

/** Which writes Redis would refuse, and why. It writes nothing. */
export async function checkWrites({ connection, partitions }: Store): Promise<RefusedWrite[]> {
  const checkIn = async ({ keys }: Partition): Promise<RefusedWrite[]> => {
    const errors = (await connection.send((client) =>
      client.eval(TRY_EACH, 2, keys.format, keys.absent, ...WRITES),
    )) as string[];
    return WRITES.flatMap((write, index) => {
      const fault = refusalIn(connection.address.shown, errors[index] ?? '');
      return fault ? { command: write.replace(/ .*/, ''), fault } : [];
    });
  };
  return (await Promise.all(partitions.map(checkIn))).flat();
}
