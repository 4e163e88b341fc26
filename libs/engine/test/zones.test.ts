import { IANAZone } from 'luxon';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { createWorld, tickId } from '../../../test/support/world.js';

afterEach(() => {
  vi.restoreAllMocks();
  // Or later files would get the zones that were read under a mock.
  vi.resetModules();
});

/** Starts a producer and a worker with no memory of any zone, as a new process would. */
async function restart(world) {
  vi.resetModules();
  const ledger = await world.open((await import('#engine')).openLedger);
  await Promise.all([ledger.startProducer(), world.startWorker({ on: ledger })]);
  await world.produced();
  return ledger;
}

/** A world in which the schedule's tick at `tick` has run, and everything has been stopped. */
async function afterTick(name, schedule, tick) {
  const world = await createWorld({ startAt: new Date(Date.parse(tick) - 600_000).toISOString() });
  await world.ledger.schedules.apply({ [name]: { ...schedule, job: 'work' } });
  world.travel(tick);
  const first = await restart(world);
  await world.reaches(tickId(name, tick), { state: 'succeeded' });
  await first.close();
  return world;
}

describe('incident 1', () => {
  const somejob = { cron: '45 14 * * 2', timeZone: 'Europe/London' };
  const afterFirstRun = () => afterTick('somejob', somejob, '2020-05-12T13:45Z');

  test('a restart the next day starts nothing', async () => {
    const world = await afterFirstRun();
    world.travel('2020-05-13T15:14:24Z');
    const ledger = await restart(world);
    await ledger.schedules.apply({ somejob: { ...somejob, job: 'work' } });
    await world.produced();

    expect(await world.runs()).toMatchObject([{ id: 'somejob-1589291100' }]);
    expect((await ledger.schedules.get('somejob')).next).toBe('2020-05-19T13:45:00.000Z');
  });

  test('a zone that cannot be loaded halts that schedule alone, until it can', async () => {
    const world = await afterFirstRun();
    world.travel('2020-05-19T14:30Z');
    await world.ledger.schedules.apply({ other: { cron: '@hourly', job: 'work' } });
    world.travel('2020-05-19T15:14:24Z');
    const missing = vi.spyOn(IANAZone, 'isValidZone').mockReturnValue(false);
    await restart(world);

    await world.reaches(tickId('other', '2020-05-19T15:00Z'), { state: 'succeeded' });
    expect(await world.story('somejob')).toEqual(['05-12 13:45:00 succeeded']);
    expect((await world.ledger.schedules.get('somejob')).halted).toMatch(/unknown time zone/);
    expect(world.logs.filter(({ level }) => level === 'error')).toMatchObject([
      { schedule: 'somejob' },
    ]);

    missing.mockRestore();
    world.travel(60_000);
    await world.reaches(tickId('somejob', '2020-05-19T13:45Z'), { state: 'succeeded' });
    expect((await world.ledger.schedules.get('somejob')).halted).toBeNull();
  });

  test('under other zone rules, a local time that has fired is skipped as AlreadyFired', async () => {
    const world = await afterFirstRun();
    vi.spyOn(IANAZone.prototype, 'offset').mockReturnValue(0);
    world.travel('2020-05-19T14:45Z');
    await restart(world);

    await expect
      .poll(() => world.story('somejob'))
      .toEqual([
        '05-12 13:45:00 succeeded',
        '05-12 14:45:00 skipped AlreadyFired x1',
        '05-19 14:45:00 succeeded',
      ]);
    expect(world.calls).toHaveLength(2);
  });
});

test('a restart inside the repeated hour does not run 01:30 again', async () => {
  const schedule = { cron: '30 1 * * *', timeZone: 'Europe/London' };
  const world = await afterTick('a', schedule, '2025-10-26T00:30Z');
  world.travel('2025-10-26T01:10Z');
  await restart(world);
  world.travel('2025-10-27T01:30Z');
  await expect
    .poll(() => world.story('a'))
    .toEqual(['10-26 00:30:00 succeeded', '10-27 01:30:00 succeeded']);
});

test('a restart just after the gap catches up the 02:30 that it swallowed', async () => {
  const schedule = { cron: '30 2 * * *', timeZone: 'America/New_York' };
  const world = await afterTick('a', schedule, '2025-03-08T07:30Z');
  world.travel('2025-03-09T07:10Z');
  await restart(world);
  await expect
    .poll(() => world.story('a'))
    .toEqual(['03-08 07:30:00 succeeded', '03-09 07:00:00 succeeded']);
});
