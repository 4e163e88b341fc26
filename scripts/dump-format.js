// Writes test/fixtures/format-N.json: a ledger with one of everything, and how this release reads it.
// Run it once for each new format version, and never again for an old one.
import { isUtf8 } from 'node:buffer';
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { openLedger } from '#engine';
import { FORMAT_VERSION, startScratchRedis } from '#redis';
import { until } from '../bench/harness.js';

const file = `test/fixtures/format-${FORMAT_VERSION}.json`;
if (existsSync(file)) throw new Error(`${file} is what users have stored; it must not change`);

const { redis, stop } = await startScratchRedis();
let offset = Date.parse('2027-01-04T08:30Z') - Date.now();
const ledger = await openLedger({ redis, prefix: 'fixture', clock: () => Date.now() + offset });
const { schedules, runs } = ledger;

await schedules.apply(
  {
    'tenant:1/hourly': {
      cron: '0 * * * *',
      timeZone: 'Europe/Berlin',
      job: 'work',
      payload: { n: 1 },
      labels: { tenant: '1' },
      runOnStart: true,
    },
    interval: { every: '45m', job: 'work', except: [{ calendar: 'closed' }] },
    paused: { cron: '0 * * * *', command: ['true'], env: { A: { fromEnv: 'B' } } },
  },
  {
    jobs: { migrate: { job: 'work' } },
    calendars: { closed: { weekdays: ['sun'], dates: ['2027-12-24'] } },
    windows: { day: { start: '0 8 * * *', end: '0 20 * * *', desiredReplicas: 3 } },
  },
);
await schedules.pause('paused', { note: 'audit' });
await schedules.postpone('tenant:1/hourly', { tick: '2027-01-04T13:00Z', by: '10m' });
// One that has had another rule, and is then removed.
await schedules.upsert('gone', { cron: '0 6 * * *', timeZone: 'Europe/Paris', job: 'work' });
await schedules.upsert('gone', { cron: '0 6 * * *', timeZone: 'America/New_York', job: 'work' });
await schedules.remove('gone');
offset += 3 * 3_600_000;

const work = (run) => {
  run.log('hello');
  if (run.payload === 'fail') throw 'no luck';
  return { ok: true };
};
const services = [await ledger.startProducer(), await ledger.startWorker({ handlers: { work } })];
const failed = await ledger.enqueue('work', 'fail', { backoffLimit: 1, backoff: { seconds: 0 } });
await ledger.enqueue('work', 'later', { key: 'welcome', delay: '10m' });
await ledger.enqueue('work', 'debounced', { debounce: { key: 'search', delay: '10m' } });
await ledger.enqueue('unknown', 'large '.repeat(100));
await ledger.queues.limits('default', { perGroup: { rateLimit: { max: 1, duration: '10m' } } });
await ledger.groups.limits('default', 'tenant:1', { ordered: true, weight: 2 });
for (const turn of [1, 2]) await ledger.enqueue('work', turn, { group: 'tenant:1' });
await until(async () => (await runs.get(failed.id)).finishedAt);
await sleep(2000);
for (const service of services) await service.stop();

const at = new Date(Date.now() + offset).toISOString();
const reads = {
  schedules: await schedules.list(),
  runs: await runs.list(),
  windows: await ledger.windows.list(),
  edits: await schedules.edits('paused'),
};
const raw = new Redis(redis);
// Some records are MessagePack.
const text = (bytes) => (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });
const COMMANDS = {
  string: async (key) => ['SET', key, text(await raw.getBuffer(key))],
  hash: async (key) => [
    'HSET',
    key,
    ...Object.entries(await raw.hgetallBuffer(key))
      .filter(([field]) => field !== 'stacktrace')
      .flatMap(([field, value]) => [field, text(value)]),
  ],
  set: async (key) => ['SADD', key, ...(await raw.smembers(key))],
  list: async (key) => ['RPUSH', key, ...(await raw.lrange(key, 0, -1))],
  zset: async (key) => [
    'ZADD',
    key,
    ...(await raw.zrange(key, 0, -1, 'WITHSCORES')).flat().reverse(),
  ],
};
const commands = [];
// BullMQ's streams of events and its stack traces are all that is left out.
for (const key of (await raw.keys('*')).sort())
  commands.push((await COMMANDS[await raw.type(key)]?.(key)) ?? []);
const json = JSON.stringify(
  { at, reads, commands: commands.filter(({ length }) => length > 0) },
  null,
  1,
);
writeFileSync(file, `${json}\n`);
raw.disconnect();
await ledger.close();
await stop();
