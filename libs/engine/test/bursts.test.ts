import { expect, test } from 'vitest';
import { claim, produce, Store } from '#redis';
import { createWorld } from '../../../test/support/world.js';
import { planClaim } from '../src/schedules/plan-claim.js';

const daily = { cron: '0 9 * * *', job: 'work' };

/** A ledger at a frozen time, and a producer that works until it has nothing to do. */
async function withSchedules(count, fields) {
  const world = await createWorld({ startAt: '2027-01-04T08:00Z' });
  const names = Array.from({ length: count }, (_, n) => `s${n}`);
  await world.ledger.schedules.apply(
    Object.fromEntries(names.map((name) => [name, { ...daily, ...fields }])),
  );
  const { home } = await world.open((options) => Store.open(options));
  let token;
  const stagedAt = async (time) => {
    world.freeze(`2027-01-04T${time}Z`);
    for (let passes = 0; passes < 100; passes++) {
      const { work } = await claim(home, { producer: 'p', token, leaseMs: 60_000, limit: 500 });
      token = work.token;
      if (work.schedules.length === 0) return world.raw.zcard(`${world.keys.base}runs:open`);
      await produce(home, token, planClaim(work, world.logger));
    }
    throw new Error('the producer never came to rest');
  };
  return { world, stagedAt };
}

test('a burst of ticks is staged early, as far as its size needs', async () => {
  const { world, stagedAt } = await withSchedules(3000);
  expect(await stagedAt('08:59:50')).toBe(0);
  expect(await stagedAt('08:59:52')).toBeGreaterThan(0);
  expect(await stagedAt('08:59:54')).toBeLessThan(3000);
  expect(await world.story('s0')).toEqual(['01-04 09:00:00 scheduled']);

  await world.ledger.schedules.apply({ s0: { ...daily, cron: '0 10 * * *' } });
  expect(await world.story('s0')).toEqual([]);
  expect(await stagedAt('08:59:55')).toBe(2999);
});

test('a suspended burst is skipped when it is due, and not before', async () => {
  const { world, stagedAt } = await withSchedules(2100, { suspend: true });
  await stagedAt('08:59:59');
  expect(await world.runs()).toEqual([]);
  await stagedAt('09:00:00.001');
  expect(await world.runs(undefined, 'skipped')).toHaveLength(2100);
});
