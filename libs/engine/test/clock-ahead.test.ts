// Redis's clock goes ahead and is put right.
import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';

const at = (time) => `2027-01-04T${time}:00.000Z`;
const timesOf = ({ calls }) =>
  calls.map(({ scheduledAt }) => scheduledAt.toISOString().slice(11, 16));

const clockFindings = async ({ ledger }, options) =>
  (await ledger.doctor(options)).filter(
    ({ check, message }) => check === 'overdue' && message.includes('stalled'),
  );

async function runTo(world, time) {
  world.freeze(at(time));
  await world.produced();
  await expect.poll(() => world.ledger.runs.list({ state: 'waiting' })).toEqual([]);
  await expect.poll(() => world.ledger.runs.list({ state: 'running' })).toEqual([]);
}

/** At 10:01 the clock jumps to 12:00, runs on for two ticks, and at 10:05 is put right. */
async function stalledWorld(fields, whileAhead) {
  const world = await createWorld({ startAt: at('10:00') });
  world.freeze(at('10:00'));
  await world.ledger.schedules.apply({ a: { cron: '* * * * *', job: 'work', ...fields } });
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);
  for (const time of ['10:01', '12:00', '12:01', '12:02']) await runTo(world, time);
  await whileAhead?.(world);
  world.freeze(at('10:05'));
  return world;
}

test('the log, the overview, the status and doctor say until when a schedule is stalled', async () => {
  const world = await stalledWorld();
  const words = /1 schedule stalled until 2027-01-04T12:02:00.000Z: "a"; Redis's clock was ahead/;
  await expect.poll(() => world.logs.some(({ message }) => words.test(message))).toBe(true);
  expect((await world.ledger.overview()).stalled).toEqual({
    count: 1,
    first: [{ schedule: 'a', until: at('12:02') }],
  });
  expect(await world.ledger.schedules.get('a')).toMatchObject({
    stalledUntil: at('12:02'),
    next: at('12:03'),
  });
  expect(await clockFindings(world)).toMatchObject([
    {
      level: 'problem',
      message: expect.stringMatching(words),
      fix: expect.stringContaining('doctor --repair'),
    },
  ]);

  world.freeze(at('12:02'));
  expect((await world.ledger.overview()).stalled.count).toBe(0);
});

test.each([
  ['with its history', {}],
  ['with no history of successes', { successfulJobsHistoryLimit: 0 }],
  [
    'that was edited meanwhile',
    {},
    ({ ledger }) =>
      ledger.schedules.apply({ a: { cron: '* * * * *', job: 'work', timeZone: 'Asia/Tokyo' } }),
  ],
])('a repair restarts a schedule %s, and repeats no tick that ran', async (_, ...given) => {
  const world = await stalledWorld(...given);
  expect(await clockFindings(world, { repair: true })).toEqual([]);
  expect(await world.ledger.schedules.get('a')).toMatchObject({
    stalledUntil: null,
    next: at('10:06'),
  });
  expect((await world.ledger.schedules.edits('a'))[0]).toMatchObject({ action: 'rewound' });

  for (const time of ['10:06', '10:07', '11:59', '12:00', '12:01', '12:02', '12:03'])
    await runTo(world, time);
  expect(timesOf(world)).toEqual(
    ['10:01', '12:00', '12:01', '12:02'].concat(['10:06', '10:07', '11:59', '12:03']),
  );
  expect(await world.runs('a', 'skipped')).toMatchObject([
    { scheduledAt: at('10:02'), until: at('10:05') },
    { scheduledAt: at('10:08'), until: at('11:58') },
  ]);
  expect(await world.ledger.doctor()).toContainEqual(
    expect.objectContaining({ check: 'damage', level: 'ok' }),
  );
});

test("a dead producer's lease does not last until the clock has caught up", async () => {
  const world = await createWorld();
  await world.raw.set(`${world.keys.base}producer`, 'dead#1', 'PX', 7_200_000);
  await world.ledger.startProducer();
  await expect.poll(() => world.logs.map(({ message }) => message)).toContain('producing');
});

test('after a repair, a new rule runs its ticks between those that ran ahead', async () => {
  const world = await stalledWorld({ cron: '0 * * * *', successfulJobsHistoryLimit: 0 });
  await world.ledger.doctor({ repair: true });
  await world.ledger.schedules.apply({ a: { cron: '*/30 * * * *', job: 'work' } });
  for (const time of ['10:30', '11:00', '11:30', '12:00', '12:30']) await runTo(world, time);
  expect(timesOf(world)).toEqual(['12:00', '10:30', '11:00', '11:30', '12:30']);
});

test('after a repair, a change of zone repeats no local time that ran ahead', async () => {
  const world = await stalledWorld({ cron: '0 12 * * *' });
  await world.ledger.doctor({ repair: true });
  await world.ledger.schedules.apply({
    a: { cron: '0 12 * * *', timeZone: 'America/New_York', job: 'work' },
  });
  for (const time of ['12:00', '17:00']) await runTo(world, time);
  expect(timesOf(world)).toEqual(['12:00']);
  expect(await world.runs('a', 'skipped')).toMatchObject([{ reason: 'AlreadyFired' }]);
});
