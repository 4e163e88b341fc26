import { describe, expect, test } from 'vitest';
import { HOUR } from '#core';
import { defineJob } from '#engine';
import { gate } from '../../../test/support/handlers.js';
import { createWorld, tickId } from '../../../test/support/world.js';

const hourly = { cron: '@hourly', job: 'work' };
const names = async ({ schedules }, query) => (await schedules.list(query)).map(({ name }) => name);

test('applying an unchanged definition writes nothing, whatever the order of its keys', async () => {
  const world = await createWorld();
  const snapshot = async () =>
    Promise.all(
      (await world.storedKeys()).map((key) => world.raw.dumpBuffer(world.keys.base + key)),
    );
  await world.ledger.schedules.apply({
    a: { ...hourly, runOnStart: true, payload: { x: 1, y: [] } },
  });
  const before = await snapshot();

  const again = { payload: { y: [], x: 1 }, runOnStart: true, ...hourly, suspend: undefined };
  expect(await world.ledger.schedules.apply({ a: again })).toMatchObject({ unchanged: ['a'] });
  expect(await snapshot()).toEqual(before);
});

test('apply merges, and prunes only when asked and only its own', async () => {
  const { ledger } = await createWorld();
  await ledger.schedules.apply({ a: hourly, b: hourly }, { owner: 'team' });
  await ledger.schedules.apply({ other: hourly });
  await ledger.schedules.apply({ c: hourly }, { owner: 'team' });
  expect(await names(ledger)).toEqual(['a', 'b', 'c', 'other']);

  const next = { a: hourly, c: { ...hourly, payload: 1 }, d: hourly };
  const report = { created: ['d'], updated: ['c'], unchanged: ['a'], removed: ['b'], notices: [] };
  const options = { owner: 'team', prune: true };
  expect(await ledger.schedules.apply(next, { ...options, dryRun: true })).toMatchObject(report);
  expect(await names(ledger)).toEqual(['a', 'b', 'c', 'other']);
  expect(await ledger.schedules.apply(next, options)).toEqual(report);
  expect(await names(ledger)).toEqual(['a', 'c', 'd', 'other']);
});

test("another owner's name refuses the whole apply, unless it is adopted", async () => {
  const { ledger } = await createWorld();
  await ledger.schedules.apply({ held: hourly }, { owner: 'first' });
  const mine = { fresh: hourly, held: hourly };
  await expect(ledger.schedules.apply(mine, { owner: 'second' })).rejects.toMatchObject({
    code: 'OwnerConflict',
    message: expect.stringContaining('schedules.held: owned by "first"'),
  });
  expect(await names(ledger)).toEqual(['held']);

  await ledger.schedules.apply(mine, { owner: 'second', adopt: true });
  await ledger.schedules.apply({}, { owner: 'first', prune: true });
  expect(await ledger.schedules.get('held')).toMatchObject({ owner: 'second' });
});

test('one bad schedule applies nothing', async () => {
  const { ledger } = await createWorld();
  const applying = ledger.schedules.apply({
    good: hourly,
    bad: { ...hourly, timeZone: 'Nowhere' },
  });
  await expect(applying).rejects.toMatchObject({ code: 'InvalidInput' });
  expect(await names(ledger)).toEqual([]);
});

test('replicas applying at once create the schedule once, with one start run', async () => {
  const world = await createWorld();
  const replicas = await Promise.all([1, 2, 3, 4, 5].map(() => world.open()));
  const results = await Promise.all(
    replicas.map(({ schedules }) => schedules.apply({ a: { ...hourly, runOnStart: true } })),
  );
  expect(results.flatMap(({ created }) => created)).toEqual(['a']);
  expect(await world.runs('a')).toMatchObject([{ id: expect.not.stringMatching(/-\d+$/) }]);
});

test('lists by label, across pages', async () => {
  const { ledger } = await createWorld();
  const many = Array.from({ length: 1200 }, (_, n) => [
    `s${String(n).padStart(4, '0')}`,
    { ...hourly, labels: { group: String(n % 550) } },
  ]);
  await ledger.schedules.apply(Object.fromEntries(many));
  expect(await names(ledger, { labels: { group: '7' } })).toEqual(['s0007', 's0557', 's1107']);
  expect(await names(ledger, { after: 's0499', limit: 2 })).toEqual(['s0500', 's0501']);
});

test("a job's definition gives a schedule its queue, but its policy is not stored", async () => {
  const { ledger } = await createWorld();
  const job = defineJob('work', { queue: 'mail', backoffLimit: 1 });
  await ledger.schedules.apply({ a: { every: '1h', job } });
  const { definition } = await ledger.schedules.get('a');
  expect(definition).toEqual({ every: '1h', job: 'work', queue: 'mail' });
});

test('any name is just a name, in keys, ids and queues', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  const odd = [
    'tenant:42/daily',
    'tenant%3A42/daily',
    '{x} *',
    '日報 😀',
    '1',
    '__proto__',
    'a"\\b',
  ];
  await world.ledger.schedules.apply(Object.fromEntries(odd.map((name) => [name, hourly])));
  world.travel('2025-01-01T01:00Z');
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);

  for (const name of odd)
    await world.reaches(tickId(name, '2025-01-01T01:00Z'), { state: 'succeeded' });
  expect(world.calls.map(({ schedule }) => schedule).sort()).toEqual(odd.toSorted());
  const job = await world.queue().getJob(tickId('tenant%3A42/daily', '2025-01-01T01:00Z'));
  expect(job.name).toBe('work');
});

describe('removing a schedule', () => {
  test('lets a started run finish, cancels waiting ticks and takes back staged ones', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
    const { opened, open } = gate();
    await world.ledger.schedules.apply({ a: { ...hourly, catchUp: 'all' } });
    world.freeze('2025-01-01T02:59:58Z');
    await Promise.all([world.ledger.startProducer(), world.startWorker({ then: () => opened })]);
    await world.reaches(tickId('a', '2025-01-01T01:00Z'), { state: 'running' });

    expect(await world.ledger.schedules.remove('a')).toBe(true);
    open();
    await expect
      .poll(() => world.story('a'))
      .toEqual(['01-01 01:00:00 succeeded', '01-01 02:00:00 cancelled Cancelled']);
    world.travel(HOUR);
    await expect.poll(() => world.queue().getDelayedCount()).toBe(0);
    expect(await world.ledger.schedules.remove('a')).toBe(false);
  });

  test('records the ticks that no producer had reached', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
    await world.ledger.schedules.apply({ a: hourly });
    world.travel(3 * HOUR);
    await world.ledger.schedules.remove('a');
    expect(await world.story('a')).toEqual([
      '01-01 01:00:00 skipped Superseded x2',
      '01-01 03:00:00 cancelled Cancelled',
    ]);
  });

  test('and applying it again creates it anew', async () => {
    const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
    const schedule = { every: '1h', job: 'work', runOnStart: true };
    await world.ledger.schedules.apply({ a: schedule });
    await world.ledger.schedules.remove('a');
    world.travel('2025-01-01T05:20Z');
    await world.ledger.schedules.apply({ a: schedule });
    expect((await world.runs('a')).map(({ state }) => state)).toEqual(['cancelled', 'waiting']);
    expect((await world.ledger.schedules.get('a')).next).toMatch(/^2025-01-01T06:20/);
  });
});
