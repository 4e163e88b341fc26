// Damage as a user meets it: work goes on, the log and doctor say what is wrong, and a repair mends it.
import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { HOUR } from '#core';
import { openLedger } from '#engine';
import { keysOf } from '#redis';
import { gate } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:30Z';
const HOURLY = { cron: '@hourly', job: 'work', catchUp: 'all' };

const findings = async ({ ledger }, check, options) =>
  (await ledger.doctor(options))
    .filter((one) => one.check === check)
    .map(({ level, message }) => `${level}: ${message}`);

const errorsOf = ({ logs }) =>
  logs.filter(({ level }) => level === 'error').map((one) => one.message);

const ticksOf = ({ calls }, name) =>
  calls
    .filter(({ schedule }) => schedule === name)
    .map(({ scheduledAt }) => scheduledAt.getUTCHours());

async function twoSchedules() {
  const world = await createWorld({ startAt: START });
  await world.ledger.schedules.apply({ a: HOURLY, b: HOURLY });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  world.travel(HOUR);
  await expect.poll(() => world.runs(undefined, 'succeeded')).toHaveLength(2);
  return world;
}

test('an unreadable run is set aside, logged once, shown by doctor and cleared by a repair', async () => {
  const world = await createWorld();
  const { ledger, raw, keys } = world;
  const [bad, good] = await ledger.enqueueMany([1, 2].map((payload) => ({ job: 'work', payload })));
  await raw.hset(`${keys.base}runs`, bad.id, 'garbage');
  const message = `the run "${bad.id}" cannot be read`;

  // Without a repair, doctor only looks.
  expect(await findings(world, 'damage')).toContain(`problem: ${message}`);
  expect(await ledger.runs.list()).toMatchObject([{ id: good.id }]);
  await world.startWorker();
  await world.reaches(good.id, { state: 'succeeded' });
  expect(await raw.get(`${keys.base}set-aside:runs:${bad.id}`)).toBe('garbage');
  expect(errorsOf(world)).toEqual([expect.stringContaining(message)]);
  expect((await ledger.overview()).damage).toMatchObject({ count: 1, first: [{ message }] });

  expect(await findings(world, 'repair', { repair: true })).toContain(`warning: ${message}`);
  expect(await findings(world, 'damage')).toEqual(['ok: none']);
  expect((await ledger.overview()).damage.count).toBe(0);
});

test.each(['due', 'names', 'trails', 'owned:default'])(
  'schedules go on by themselves after %s is deleted',
  async (key) => {
    const world = await twoSchedules();
    await world.raw.del(world.keys.base + key);
    world.travel(HOUR);
    await expect
      .poll(() => [ticksOf(world, 'a'), ticksOf(world, 'b')])
      .toEqual(Array(2).fill([1, 2]));
    await expect.poll(() => world.ledger.schedules.list()).toHaveLength(2);
    await world.ledger.doctor({ repair: true });
    expect(await findings(world, 'damage')).toEqual(['ok: none']);
  },
);

test.each([
  ['lost', (raw, key) => raw.hdel(key, 'a')],
  ['unreadable', (raw, key) => raw.hset(key, 'a', '{"cursor":')],
])('a schedule whose state is %s waits for a repair, then repeats no tick', async (_, spoil) => {
  const world = await twoSchedules();
  await spoil(world.raw, `${world.keys.base}schedules`);
  world.travel(HOUR);
  await expect.poll(() => ticksOf(world, 'b')).toEqual([1, 2]);
  expect(await world.ledger.schedules.list()).toMatchObject([{ name: 'b' }]);
  expect(await findings(world, 'damage')).toContainEqual(
    expect.stringContaining('problem: the state of the schedule "a"'),
  );

  await world.ledger.doctor({ repair: true });
  await expect.poll(() => ticksOf(world, 'a')).toEqual([1, 2]);
  expect(await findings(world, 'damage')).toEqual(['ok: none']);
});

test.each([
  ['lost', (raw, key) => raw.hdel(key, 'a')],
  ['unreadable', (raw, key) => raw.hset(key, 'a', 'garbage')],
  ['empty', (raw, key) => raw.hset(key, 'a', '{}')],
])('a schedule whose definition is %s goes on when it is applied again', async (_, spoil) => {
  const world = await twoSchedules();
  await spoil(world.raw, `${world.keys.base}definitions`);
  const { createdAt } = await world.ledger.schedules.get('b');
  world.travel(HOUR);
  await world.ledger.schedules.apply({ a: HOURLY, b: HOURLY });
  expect(await world.ledger.schedules.get('a')).toMatchObject({ createdAt });
  const gap = { from: '2027-01-04T02:00Z', to: '2027-01-04T02:00Z', dryRun: true };
  expect(await world.ledger.schedules.backfill('a', gap)).toMatchObject([{ standing: 'unknown' }]);
  world.travel(HOUR);
  await expect
    .poll(() => [ticksOf(world, 'a'), ticksOf(world, 'b')])
    .toEqual([
      [1, 3],
      [1, 2, 3],
    ]);
  expect(errorsOf(world)).toContainEqual(expect.stringContaining('definition of the schedule "a"'));
});

test('a run that has lost its payload fails, and says why', async () => {
  const world = await createWorld();
  const { id } = await world.ledger.enqueue('work', 'large '.repeat(200));
  await world.raw.del(`${world.keys.base}work`);
  await world.startWorker();
  await world.reaches(id, { state: 'failed', reason: 'Damaged', attempts: 0 });
  expect(JSON.stringify(await world.ledger.runs.explain(id))).toContain('doctor');
});

test('a running run that has lost its task is tried again, once the old attempt must have ended', async () => {
  const world = await createWorld({ startAt: START });
  const first = gate();
  await world.startWorker({ then: ({ attempt }) => attempt === 1 && first.opened });
  const debounce = { key: 'd', delay: 0 };
  const { id } = await world.ledger.enqueue('work', 1, { debounce, backoff: { seconds: 0 } });
  await expect.poll(() => world.calls).toHaveLength(1);
  await world.raw.del(`${world.keys.base}tickets`);
  await expect.poll(() => world.calls[0].signal.aborted).toBe(true);
  await expect.poll(() => world.raw.hlen(`${world.keys.base}tickets`)).toBe(1);
  expect(world.calls).toHaveLength(1);
  const lease = [`${world.keys.base}leases`, `default:${id}`];
  expect((await world.raw.zscore(...lease)) - world.now()).toBeGreaterThan(20_000);

  first.open();
  await world.raw.zadd(lease[0], 0, lease[1]);
  const { attemptHistory } = await world.reaches(id, { state: 'succeeded' });
  expect(attemptHistory.map(({ cause }) => cause)).toEqual(['WorkerLost', null]);
});

test('a key of another type refuses an enqueue until a repair has set it aside', async () => {
  const world = await createWorld();
  await world.raw.set(`${world.keys.base}runs:open:job:work`, 'x');
  await expect(world.ledger.enqueue('work')).rejects.toThrow(/runs:open:job:work.*doctor --repair/);
  await world.ledger.doctor({ repair: true });
  expect(await world.ledger.enqueue('work')).toMatchObject({ created: true });
});

test.each(['schedules', 'definitions'])(
  'ticks from before the loss of %s are never missing by a later rule',
  async (key) => {
    const world = await createWorld({ startAt: '2027-03-01T00:00Z' });
    const { schedules } = world.ledger;
    const monthly = { cron: '0 6 1 * *', job: 'work', successfulJobsHistoryLimit: 0 };
    await schedules.apply({ a: { ...monthly, timeZone: 'Europe/Paris' } });
    await Promise.all([world.ledger.startProducer(), world.startWorker()]);
    world.travel('2027-03-05T00:00Z');
    await expect
      .poll(() => schedules.get('a'))
      .toMatchObject({ lastSuccessfulScheduledAt: '2027-03-01T05:00:00.000Z' });
    await world.raw.del(world.keys.base + key);
    await schedules.apply({ a: { ...monthly, timeZone: 'Europe/London' } });

    await world.produced();
    const range = { from: '2027-03-01', to: '2027-03-31', sinceCreation: true, dryRun: true };
    const standings = (await schedules.backfill('a', range)).map(({ standing }) => standing);
    expect(standings).toEqual([key === 'schedules' ? 'succeeded' : 'unknown']);
    expect(world.calls).toHaveLength(1);
  },
);

test('a repair says when a schedule must be applied again', async () => {
  const world = await createWorld({ startAt: START });
  await world.ledger.schedules.apply({ a: HOURLY });
  await world.raw.del(`${world.keys.base}schedules`, `${world.keys.base}owned:default`);
  const warnings = (await world.ledger.doctor({ repair: true })).filter(
    ({ check, level }) => check === 'repair' && level === 'warning',
  );
  expect(warnings).toMatchObject([{ fix: 'apply the schedule again' }]);
});

test('the key of a run that was lost while open is free, and that of a finished one is not', async () => {
  const world = await createWorld();
  const enqueue = (key) => world.ledger.enqueue('work', null, { key });
  await enqueue('open');
  await world.ledger.runs.cancel((await enqueue('finished')).id);
  await world.raw.del(`${world.keys.base}runs`);
  expect(await enqueue('open')).toMatchObject({ created: true });
  expect(await enqueue('finished')).toMatchObject({ created: false });
});

test('a ledger keeps its partitions when its format record is deleted', async () => {
  const { redis, raw, logger } = await createWorld();
  const options = { redis, logger, prefix: `test-${randomUUID()}` };
  await using first = await openLedger({ ...options, partitions: 3 });
  await first.schedules.apply(Object.fromEntries([...'abcdefghi'].map((name) => [name, HOURLY])));
  await raw.del(keysOf(options.prefix).format);
  await using second = await openLedger(options);
  expect(await second.schedules.list()).toHaveLength(9);
});

test.each([
  ['is garbled', 'junk', 50_000],
  ['was opened while the clock was ahead', '5', 2 * HOUR],
])('a rate limit whose window %s opens another', async (_, starts, ms) => {
  const world = await createWorld();
  await world.ledger.queues.limits('default', { rateLimit: { max: 5, duration: '1m' } });
  const limiter = `${world.keys.queues}:default:limiter`;
  await world.raw.set(limiter, starts, 'PX', ms);
  await world.startWorker();
  await world.reaches((await world.ledger.enqueue('work')).id, { state: 'succeeded' });
  expect(await world.raw.get(limiter)).toBe('1');
});

test.each(['open', 'members'])("a repair rewrites a retry chain's unreadable %s", async (field) => {
  const world = await createWorld();
  const { ledger, raw, keys } = world;
  const { id } = await ledger.enqueue('work');
  await ledger.runs.cancel(id);
  await ledger.runs.cancel((await ledger.runs.retry(id)).id);
  await raw.hset(`${keys.base}family:${id}`, field, 'garbage');

  await ledger.doctor({ repair: true });
  expect(await raw.hmget(`${keys.base}family:${id}`, 'members', 'open')).toEqual(['2', '0']);
});
