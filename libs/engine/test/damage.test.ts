// Damage as a user meets it: work goes on, the log and doctor say what is wrong, and a repair mends it.
import { expect, test } from 'vitest';
import { HOUR } from '#core';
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
])('a schedule whose definition is %s can be applied again', async (_, spoil) => {
  const world = await twoSchedules();
  await spoil(world.raw, `${world.keys.base}definitions`);
  const { created } = await world.ledger.schedules.apply({ a: HOURLY, b: HOURLY });
  expect(created).toEqual(['a']);
  world.travel(HOUR);
  await expect
    .poll(() => [ticksOf(world, 'a'), ticksOf(world, 'b')])
    .toEqual(Array(2).fill([1, 2]));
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
