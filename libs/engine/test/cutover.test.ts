import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T08:00:00Z';
const startAt = '2027-01-04T12:00:00.000Z';

test('nothing fires before a cut-over, and later applies keep it', async () => {
  const world = await createWorld({ startAt: START });
  const { schedules } = world.ledger;
  const hourly = { cron: '0 * * * *', job: 'work', runOnStart: true };
  const jobs = (payload) => ({ once: { job: 'work', payload } });
  await schedules.apply({ hourly }, { startAt, jobs: jobs('old') });
  expect((await schedules.apply({ hourly }, { jobs: jobs('old') })).unchanged).toHaveLength(2);
  await schedules.apply({ hourly: { ...hourly, payload: 1 } }, { jobs: jobs('new') });
  await schedules.apply({ added: hourly });
  const { forecast } = await schedules.apply({ hourly }, { prune: true, dryRun: true });
  expect(forecast.find(({ schedule }) => schedule === 'once').vanish).toEqual([startAt]);

  expect((await world.runs()).map(({ dueAt }) => dueAt)).toEqual([startAt, startAt, startAt]);
  expect((await schedules.list()).map(({ next }) => next)).toEqual([startAt, startAt, null]);
  expect(await world.runs('once')).toMatchObject([{ payload: 'new' }]);

  world.travel(startAt);
  await world.startWorker();
  await expect.poll(async () => (await schedules.get('once')).oneOff.state).toBe('succeeded');
  await schedules.apply({ hourly, late: hourly });
  expect((await schedules.get('late')).definition).toEqual(hourly);
});

test('a tick is not moved back to before a cut-over', async () => {
  const { ledger } = await createWorld({ startAt: START });
  const bill = { cron: '0 9 9 * *', except: ['2027-01-09'], onExcluded: 'previous', job: 'work' };
  await ledger.schedules.apply({ bill }, { startAt: '2027-01-09' });
  expect((await ledger.schedules.get('bill')).next).toBe('2027-02-09T09:00:00.000Z');
});

test('a dry run says which runs of the next 24 hours appear, move and vanish', async () => {
  const { ledger } = await createWorld({ startAt: START });
  const at = (cron, more) => ({ cron, job: 'work', ...more });
  const before = {
    moved: at('0 9 * * *'),
    thinned: at('0 10,11 * * *'),
    gone: at('0 12 * * *'),
    paused: at('0 9 * * *'),
    same: at('0 9 * * *'),
  };
  await ledger.schedules.apply(before);
  await ledger.schedules.pause('paused');
  const after = {
    moved: at('30 9 * * *'),
    thinned: at('0 10 * * *'),
    paused: at('0 10 * * *'),
    same: at('0 9 * * *', { payload: 1 }),
    busy: at('* * * * * *'),
  };
  const { forecast } = await ledger.schedules.apply(after, { dryRun: true, prune: true });

  const time = (clock) => `2027-01-04T${clock}:00.000Z`;
  const nothing = { appear: [], move: [], vanish: [], partial: false };
  expect(forecast).toMatchObject([
    {
      ...nothing,
      schedule: 'moved',
      fields: ['cron'],
      move: [{ from: time('09:00'), to: time('09:30') }],
    },
    { ...nothing, schedule: 'thinned', vanish: [time('11:00')] },
    { ...nothing, schedule: 'paused' },
    { ...nothing, schedule: 'same', fields: ['payload'] },
    { schedule: 'busy', appear: { length: 1500 }, partial: true },
    { ...nothing, schedule: 'gone', vanish: [time('12:00')] },
  ]);
  expect((await ledger.schedules.apply(before)).unchanged).toHaveLength(5);
});
