import { expect, test } from 'vitest';
import { createWorld, tickId } from '../../../test/support/world.js';

const at = (time) => `2027-01-04T${time}:00.000Z`;
const daily = { cron: '0 9 * * *', job: 'work' };
const jittered = { ...daily, jitterSeconds: { min: 1800, max: 1800 } };

async function worldWith(a, options) {
  const world = await createWorld({ startAt: at('08:30') });
  const { schedules } = world.ledger;
  await schedules.apply({ a }, options);
  const coming = async (ahead) => (await schedules.timeline({ ahead }))[0].coming;
  return { world, schedules, coming, status: () => schedules.get('a') };
}

test('a tick that is moved to an earlier day is due then, and only until then', async () => {
  const { world, status, coming } = await worldWith(
    {
      cron: '0 15 * * SUN',
      job: 'work',
      except: [{ calendar: 'sundays' }],
      onExcluded: 'previous',
    },
    { calendars: { sundays: { weekdays: ['sun'] } } },
  );
  expect(await status()).toMatchObject({
    next: '2027-01-10T15:00:00.000Z',
    nextDueAt: '2027-01-09T15:00:00.000Z',
    nextDueTick: '2027-01-10T15:00:00.000Z',
  });
  expect(await coming('6d')).toEqual(['2027-01-09T15:00:00.000Z']);
  world.travel('2027-01-09T16:00Z');
  expect((await status()).nextDueAt).toBe('2027-01-16T15:00:00.000Z');
});

test.each(['a producer', 'no producer'])(
  'with %s, a tick that is past but not due is still next, and is what skip takes',
  async (producer) => {
    const { world, schedules, status, coming } = await worldWith(jittered);
    world.travel(at('09:10'));
    if (producer === 'a producer')
      await Promise.all([world.ledger.startProducer(), world.produced()]);
    expect(await status()).toMatchObject({
      next: '2027-01-05T09:00:00.000Z',
      nextDueAt: at('09:30'),
      nextDueTick: at('09:00'),
    });
    expect(await coming('1h')).toEqual([at('09:30')]);

    expect(await schedules.skip('a')).toMatchObject([{ tick: at('09:00') }]);
    expect(await status()).toMatchObject({
      nextDueAt: '2027-01-05T09:30:00.000Z',
      moves: [{ tick: at('09:00'), dueAt: null }],
    });
    await schedules.unskip('a');
    expect(await status()).toMatchObject({ nextDueAt: at('09:30'), moves: [] });
    await schedules.postpone('a', { by: '1h' });
    expect((await status()).moves).toEqual([{ tick: at('09:00'), dueAt: at('10:30') }]);
    expect((await schedules.explain('a')).sentences.join(' ')).toContain('It is due at');

    world.travel(at('10:30'));
    await world.startWorker();
    await world.reaches(tickId('a', at('09:00')), { state: 'succeeded', dueAt: at('10:30') });
    expect(world.calls).toHaveLength(1);
  },
);

test('a postponed tick stays next after its own time, until it is skipped', async () => {
  const { world, schedules, status } = await worldWith(daily);
  await schedules.postpone('a', { to: at('15:00') });
  expect(await status()).toMatchObject({ next: at('09:00'), nextDueAt: at('15:00') });
  world.travel(at('10:00'));
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await status()).toMatchObject({ nextDueAt: at('15:00'), moves: [{ dueAt: at('15:00') }] });
  await schedules.skip('a');
  world.travel(at('15:00'));
  await world.startWorker();
  await world.reaches(tickId('a', at('09:00')), { state: 'skipped', reason: 'SkippedByOperator' });
  await expect(schedules.unskip('a', { tick: at('09:00') })).rejects.toThrow('a backfill runs');
  expect(world.calls).toEqual([]);
});

test('nothing is due during a pause, or of a run that was cancelled', async () => {
  const { world, schedules, status } = await worldWith(jittered);
  world.travel(at('09:10'));
  await schedules.pause('a');
  expect((await status()).nextDueAt).toBeNull();
  await schedules.resume('a');
  expect((await status()).nextDueAt).toBe(at('09:30'));
  await world.ledger.runs.cancel(tickId('a', at('09:00')));
  expect((await status()).nextDueAt).toBe('2027-01-05T09:30:00.000Z');
});

test('a skip is undone even once its tick is staged', async () => {
  const { world, schedules } = await worldWith(daily);
  expect(await schedules.unskip('a')).toEqual([]);
  await schedules.skip('a');
  world.freeze('2027-01-04T08:59:58Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await schedules.unskip('a')).toEqual([{ schedule: 'a', tick: at('09:00'), until: null }]);
  world.travel(at('09:01'));
  await world.startWorker();
  await world.reaches(tickId('a', at('09:00')), { state: 'succeeded' });
  expect((await schedules.edits('a', { timeZone: 'Asia/Tokyo' }))[0].summary).toBe(
    'Undid the skip of the tick of Mon 2027-01-04 18:00:00 +09:00',
  );
});
