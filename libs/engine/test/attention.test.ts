import { expect, test } from 'vitest';
import { fail } from '../../../test/support/handlers.js';
import { createWorld, tickId } from '../../../test/support/world.js';

const daily = { cron: '0 9 * * *', job: 'work' };

async function worldWith(schedules, options) {
  const world = await createWorld({ startAt: '2027-01-04T08:30Z' });
  await world.ledger.schedules.apply(schedules, options);
  return { world, ledger: world.ledger, schedules: world.ledger.schedules };
}

test('a run that is being retried is shown with its error, until it ends', async () => {
  const { world, ledger, schedules } = await worldWith({ a: daily });
  await world.startWorker({ then: fail });
  const { id } = await schedules.trigger('a');
  await world.reaches(id, { reason: 'Backoff' });
  expect((await ledger.overview()).retrying).toMatchObject({
    count: 1,
    first: [
      {
        schedule: 'a',
        run: id,
        attempts: 1,
        cause: 'Error',
        error: expect.stringContaining('no luck'),
      },
    ],
  });
  const behind = await schedules.trigger('a');
  await world.reaches(behind.id, { reason: 'AlreadyActive' });
  expect((await ledger.runs.explain(behind.id)).sentences[1]).toMatch(/being retried.*no luck/);
  for (const one of [behind.id, id]) await ledger.runs.cancel(one);
  expect((await ledger.overview()).retrying).toEqual({ count: 0, first: [] });
});

test('only a success of the failed tick or a later one ends an incident', async () => {
  const { world, ledger, schedules } = await worldWith({ a: { ...daily, backoffLimit: 0 } });
  world.travel('2027-01-04T09:01Z');
  await ledger.startProducer();
  await world.startWorker({ then: () => world.calls.length === 1 && fail() });
  await world.reaches(tickId('a', '2027-01-04T09:00Z'), { state: 'failed' });
  const backfill = async (day) => {
    const [{ run }] = await schedules.backfill('a', { from: day, to: day });
    await world.reaches(run, { state: 'succeeded' });
    return (await ledger.overview()).failing.count;
  };
  expect(await backfill('2026-12-28')).toBe(1);
  expect((await schedules.get('a')).lastSuccessfulScheduledAt).toBe('2026-12-28T09:00:00.000Z');
  expect(await backfill('2027-01-04')).toBe(0);
});

test("a worker's start time outlasts the loss of its entry in an outage", async () => {
  const { world, ledger } = await worldWith({});
  const startedAt = async () => Date.parse((await ledger.overview()).processes[0]?.startedAt);
  await world.startWorker();
  await expect.poll(startedAt).not.toBeNaN();
  // The clock stands still, so only the worker's own age can put its start before this instant.
  world.freeze('2027-01-04T09:00Z');
  await expect.poll(startedAt).toBeGreaterThan(Date.parse('2027-01-04T08:59Z'));
  expect(await startedAt()).toBeLessThan(Date.parse('2027-01-04T09:00Z'));
});

test('a search finds names in any letter case, and labels', async () => {
  const { schedules } = await worldWith({
    Émile: daily,
    ОТЧЁТ: daily,
    ΟΔΟΣ: daily,
    'env=prod/report': daily,
    labelled: { ...daily, labels: { env: 'prod' } },
    payload: { ...daily, payload: { env: 'prod' } },
  });
  const found = async (search) => (await schedules.list({ search })).map(({ name }) => name);
  expect(await Promise.all(['émile', 'отчёт', 'οδος', 'ENV=prod/r'].map(found))).toEqual([
    ['Émile'],
    ['ОТЧЁТ'],
    ['ΟΔΟΣ'],
    ['env=prod/report'],
  ]);
  expect(await found('env=prod')).toEqual(['env=prod/report', 'labelled']);
});

test('a graph has what is linked in either direction, up to its limit', async () => {
  const many = Array.from({ length: 60 }, (_, n) => [`n${n}`, { ...daily, after: ['hub'] }]);
  const { schedules } = await worldWith({
    a: daily,
    b: { ...daily, after: ['a'] },
    c: { ...daily, after: ['a'] },
    hub: daily,
    ...Object.fromEntries(many),
  });
  await schedules.trigger('a');
  expect(await schedules.graph('b')).toMatchObject({
    schedules: [{ name: 'b', latest: null }, { latest: { state: 'waiting' } }, { name: 'c' }],
    partial: false,
  });
  expect(await schedules.graph('hub')).toMatchObject({ schedules: { length: 50 }, partial: true });
});
