import { describe, expect, test } from 'vitest';
import { SECOND } from '#core';
import { createBilling, noHistory, paris } from '../../../test/support/billing.js';
import { luaCommand } from '../../redis/test/support/lua.js';

describe('successes', () => {
  test('say which tenants missed March, a year later', async () => {
    const fails = ({ payload, scheduledAt }) =>
      payload % 10 === 0 && scheduledAt.getUTCMonth() === 2;
    const { schedules, clock, raw, base } = await createBilling('2027-02-20T00:00Z', { fails });
    const tenant = (n) => [
      `tenant:${n}`,
      { ...paris, job: 'bill', payload: n, backoffLimit: 0, labels: { kind: 'invoice' } },
    ];
    await schedules.apply(Object.fromEntries(Array.from({ length: 30 }, (_, n) => tenant(n))));
    await clock.advanceTo('2027-03-05');
    await schedules.apply(Object.fromEntries([tenant(31)]));
    await clock.advanceTo('2028-03-05');

    const ticks = await schedules.backfill(
      { labels: { kind: 'invoice' } },
      { from: '2027-03-01', to: '2027-03-31', sinceCreation: true, dryRun: true },
    );
    expect(ticks).toHaveLength(30);
    expect(ticks.filter(({ standing }) => standing !== 'succeeded')).toMatchObject(
      [0, 10, 20].map((n) => ({ schedule: `tenant:${n}`, standing: 'missing' })),
    );
    expect(await raw.hstrlen(`${base}trails`, 'tenant:1')).toBeLessThan(50);
  });

  test('are one stretch across excluded days, retries and backfills', async () => {
    const failed = new Set();
    const fails = ({ scheduledAt }) =>
      scheduledAt.getUTCDay() === 3 && !failed.has(+scheduledAt) && failed.add(+scheduledAt);
    const billing = await createBilling('2027-03-01T00:00Z', { fails });
    const { clock, schedules, ledger, raw, base } = billing;
    await billing.apply(
      { cron: '0 6 * * *', except: [{ calendar: 'weekend' }], successfulJobsHistoryLimit: 0 },
      { calendars: { weekend: { weekdays: ['sat-sun'] } } },
    );
    await clock.advanceTo('2027-03-02T12:00Z');
    const size = await raw.hstrlen(`${base}trails`, 'a');
    await clock.advanceTo('2027-03-29');
    await schedules.backfill('a', { from: '2027-03-01', to: '2027-03-14' });
    await ledger.runs.retryAll({ state: 'failed' });
    await clock.advance(0);
    expect(billing.billed).toHaveLength(20);
    expect(await raw.hstrlen(`${base}trails`, 'a')).toBe(size);
  });

  const noteSuccesses = luaCommand(
    'note-successes',
    `local Successes = require('model.successes')
    return require('storage.script').run(function(input)
      for _, at in ipairs(input.ticks) do
        Successes.noteOutcome({ id = 'a-1', schedule = 'a', state = 'succeeded', scheduledAt = at, previous = at - 1000 })
      end
    end)`,
  );

  /** A per-second schedule of which every other tick has failed. */
  async function alternating(seconds) {
    const state = { failing: true };
    const fails = ({ scheduledAt }) => state.failing && scheduledAt.getUTCSeconds() % 2 === 1;
    const billing = await createBilling('2027-03-01T00:00Z', { fails });
    const all = { catchUp: 'all', catchUpLimit: 10_000, concurrencyPolicy: 'Allow' };
    await billing.apply({ every: '1s', ...all, ...noHistory });
    await billing.clock.jump(seconds * SECOND);
    const between = async (from, to) => {
      const [first, last] = [from, to].map(
        (second) => new Date(Date.UTC(2027, 2, 1, 0, 0, second)),
      );
      return (await billing.standings(first, last)).map((line) => line.split(' ')[2]);
    };
    return { ...billing, state, between };
  }

  test('are exact across pages, and when a backfill fills the gaps', async () => {
    const { between, state, schedules, clock } = await alternating(200);
    expect(await between(1, 200)).toEqual(Array(100).fill(['missing', 'succeeded']).flat());
    state.failing = false;
    await schedules.backfill('a', { from: '2027-03-01 00:00:21', to: '2027-03-01 00:03:00' });
    await clock.advance(0);
    expect(await between(1, 200)).toEqual([
      ...Array(10).fill(['missing', 'succeeded']).flat(),
      ...Array(160).fill('succeeded'),
      ...Array(10).fill(['missing', 'succeeded']).flat(),
    ]);
  });

  test('are unknown where their archive is lost, even once it has new pages', async () => {
    const { between, raw, base, clock } = await alternating(100);
    await raw.del(`${base}successes:a`);
    await clock.jump('100s');
    expect(await between(1, 2)).toEqual(['unknown', 'unknown']);
    expect(await between(199, 200)).toEqual(['missing', 'succeeded']);
  });

  /** Notes every other second's success directly, as so many runs would be slow. */
  function noteAlternating({ raw, store, clock }, from, count) {
    const start = Date.UTC(2027, 2, 1);
    const ticks = Array.from({ length: count }, (_, index) => start + (from + 2 * index) * SECOND);
    const world = { raw, keys: store.home.keys, clock: () => clock.now().getTime() };
    return noteSuccesses(world, { ticks });
  }

  test('are exact for 400 days, and then the oldest become unknown', async () => {
    const billing = await alternating(100);
    const { between, schedules, clock, raw, base } = billing;
    await schedules.pause('a');
    await clock.jump('399d');
    await noteAlternating(billing, 102, 4950);
    expect(await raw.zcard(`${base}successes:a`)).toBeGreaterThan(300);
    expect(await between(1, 2)).toEqual(['missing', 'succeeded']);

    await clock.jump('2d');
    await noteAlternating(billing, 10_002, 320);
    expect(await raw.zcard(`${base}successes:a`)).toBe(300);
    expect(await raw.call('MEMORY', 'USAGE', `${base}successes:a`, 'SAMPLES', 0)).toBeLessThan(
      120_000,
    );
    expect(await between(1, 2)).toEqual(['unknown', 'unknown']);
    expect(await between(2001, 2002)).toEqual(['missing', 'succeeded']);
  });

  test('stay bounded, however often a schedule fails', async () => {
    const billing = await alternating(100);
    const { between, schedules, clock, raw, base } = billing;
    await schedules.pause('a');
    await clock.jump('1h');
    // Stand-ins for the pages of many failures, just after the real ones.
    const [, last] = await raw.zrange(`${base}successes:a`, -1, -1, 'WITHSCORES');
    const count = 16_500 - (await raw.zcard(`${base}successes:a`));
    await raw.zadd(
      `${base}successes:a`,
      Array.from({ length: count }, (_, n) => [+last + 1, n]).flat(),
    );
    await noteAlternating(billing, 102, 32);
    expect(await raw.zcard(`${base}successes:a`)).toBe(16_500);
    expect(await between(1, 2)).toEqual(['unknown', 'unknown']);
  });
});
