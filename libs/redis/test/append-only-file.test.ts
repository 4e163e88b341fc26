import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { expect, test } from 'vitest';
import { DataDir } from '#redis';
import { scratchFolder } from '../../../test/support/scratch.js';
import { finishedLengthOf } from '../src/private/append-only-file.js';

const command = (...words) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join('')}`;
const script = (...commands) => [command('MULTI'), ...commands, command('exec')].join('');

const WRITES = [
  command('SELECT', '0'),
  script(command('SET', 'a', ''), command('SET', 'b', `text like ${command('EXEC')}\0\0`)),
  command('DEL', 'a'),
  script(command('DEL', 'b')),
];

test.each([
  ['', 0],
  [`REDIS0009 ${command('SELECT', '0')} \xffchecksum`, WRITES[0].length],
])(
  'a file that begins with %j ends at the last whole write, wherever it is cut',
  (snapshot, first) => {
    const whole = Buffer.from(snapshot + WRITES.join(''), 'latin1');
    const ends = [0, 1, 2, 3, 4].map(
      (count) => (snapshot + WRITES.slice(0, count).join('')).length,
    );
    for (let cut = snapshot.length + first; cut <= whole.length; cut++) {
      const finished = ends.findLast((end) => end <= cut);
      const torn = whole.subarray(0, cut);
      expect(finishedLengthOf(torn), `cut at ${cut}`).toBe(finished);
      expect(finishedLengthOf(Buffer.concat([torn, Buffer.alloc(99)]))).toBe(finished);
    }
  },
);

test('damage in the middle costs nothing that follows it', () => {
  expect(
    finishedLengthOf(Buffer.from(WRITES.join('').replace('*2\r\n$3\r\nDEL', '\0\0\0'))),
  ).toBeUndefined();
});

async function visit(dataDir, use) {
  const { socket, close, trimmedBytes } = await dataDir.visit();
  const client = new Redis(socket);
  try {
    await once(client, 'ready');
    return { trimmedBytes, result: await use(client) };
  } finally {
    client.disconnect();
    await close();
  }
}

function logOf({ path }) {
  const folder = join(path, 'redis/appendonlydir');
  return existsSync(folder)
    ? join(
        folder,
        readdirSync(folder).find((name) => name.includes('.incr.')),
      )
    : join(path, 'redis/appendonly.aof');
}

const writeThree = (name) => (client) =>
  client.eval("for n = 1, 3 do redis.call('SET', ARGV[1] .. n, 'value') end", 0, name);
const keys = async (client) => (await client.keys('*')).sort().join(' ');

test.each([
  ['inside a command', (log) => log.subarray(0, log.lastIndexOf('torn3'))],
  ['inside EXEC', (log) => log.subarray(0, -3)],
  ['and filled with zeros', (log) => log.fill(0, log.lastIndexOf('torn2'))],
])('with its file cut %s, the private Redis replays no half script', async (_, tear) => {
  const dataDir = new DataDir(scratchFolder({ 'redis/.keep': '' }));
  await visit(dataDir, async (client) => {
    await writeThree('a')(client);
    await client.bgrewriteaof();
    await expect
      .poll(() => client.info('persistence'))
      .toMatch(/in_progress:0\s+aof_rewrite_scheduled:0/);
    await writeThree('b')(client);
    await writeThree('torn')(client);
  });
  writeFileSync(logOf(dataDir), tear(readFileSync(logOf(dataDir))));

  expect((await visit(dataDir, writeThree('c'))).trimmedBytes).toBeGreaterThan(0);
  expect(await visit(dataDir, keys)).toEqual({
    trimmedBytes: 0,
    result: 'a1 a2 a3 b1 b2 b3 c1 c2 c3',
  });
});
