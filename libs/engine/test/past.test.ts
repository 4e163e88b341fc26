import { describe, expect, test } from 'vitest';
import { createBilling, noHistory, paris } from '../../../test/support/billing.js';

const MARCH = ['2027-03-01', '2027-03-31'];

/** A monthly schedule that has had its March tick, on 5 March. */
async function afterMarch(fields, options) {
  const billing = await createBilling('2027-02-20T00:00Z', options);
  await billing.apply({ ...paris, ...fields });
  await billing.clock.advanceTo('2027-03-05');
  return billing;
}

describe('a past tick is judged by the rule then in force', () => {
  test.each([
    { timeZone: 'Europe/London' },
    { timeZone: 'America/Los_Angeles' },
    { cron: '0 6 2 * *' },
    { cron: undefined, every: '1h', endAt: '2027-03-05T00:30Z' },
    { startAt: '2027-04-01' },
    { except: '2027-03-01' },
  ])('after an edit to %j', async (edit) => {
    for (const [fails, standing] of [
      [false, 'succeeded'],
      [true, 'missing'],
    ]) {
      const { apply, standings, schedules } = await afterMarch(noHistory, { fails: () => fails });
      await apply({ ...paris, ...edit });
      expect(await standings(...MARCH)).toEqual([`03-01 05:00 ${standing}`]);
      expect(await schedules.explain('a', '2027-03-01')).toMatchObject({
        at: '2027-03-01T05:00:00.000Z',
        verdict: 'Forgotten',
        standing,
      });
    }
  });

  test('a backfill runs it with its own key, and the present work', async () => {
    const { apply, schedules, ledger } = await afterMarch({}, { fails: () => true });
    await apply({ ...paris, timeZone: 'Europe/London', payload: 'new' });
    const [{ run }] = await schedules.backfill('a', { from: '2027-03-01', to: '2027-03-31' });
    expect(await ledger.runs.get(run)).toMatchObject({
      idempotencyKey: `a-${Date.parse('2027-03-01T05:00Z') / 1000}`,
      payload: 'new',
    });
  });

  test('by the calendar of its time', async () => {
    const { apply, clock, standings } = await createBilling('2027-03-01T00:00Z', {
      fails: () => true,
    });
    const applyWith = (dates) =>
      apply(
        { cron: '0 6 * * *', except: [{ calendar: 'off' }] },
        { calendars: { off: { dates } } },
      );
    await applyWith(['2027-03-02', '2030-01-01']);
    await clock.advanceTo('2027-03-04');
    await applyWith(['2027-03-03']);
    expect(await standings(...MARCH)).toEqual(['03-01 06:00 missing', '03-03 06:00 missing']);
  });

  test('however many other edits have followed', async () => {
    const { apply, standings, schedules } = await afterMarch(noHistory);
    for (let payload = 0; payload < 105; payload++)
      await apply({ ...paris, timeZone: 'Europe/London', payload });
    expect(await standings(...MARCH)).toEqual(['03-01 05:00 succeeded']);
    expect((await schedules.explain('a', '2027-03-01T06:00Z')).verdict).toBe('NotATick');
  });

  test('after it was removed and applied again, for 90 days', async () => {
    const { apply, standings, schedules, clock } = await afterMarch(noHistory);
    await schedules.remove('a');
    await clock.advance('89d');
    await apply({ ...paris, timeZone: 'Europe/London' });
    expect(await standings('2027-03-01', '2027-04-30')).toEqual([
      '03-01 05:00 succeeded',
      '04-01 05:00 missing before creation',
    ]);
  });

  test('when it succeeds after its schedule was removed', async () => {
    const billing = await createBilling('2027-02-20T00:00Z', {
      during: () => billing.schedules.remove('a'),
    });
    await billing.apply({ ...paris, ...noHistory });
    await billing.clock.advanceTo('2027-03-05');
    await billing.apply(paris);
    expect(await billing.standings(...MARCH)).toEqual(['03-01 05:00 succeeded']);
  });
});

describe('ticks from before the schedule', () => {
  test('are marked, and can be left out', async () => {
    const { standings } = await afterMarch();
    expect(await standings('2027-02-01', '2027-03-31')).toEqual([
      '02-01 05:00 missing before creation',
      '03-01 05:00 succeeded',
    ]);
    expect(await standings('2027-02-01', '2027-03-31', { sinceCreation: true })).toEqual([
      '03-01 05:00 succeeded',
    ]);
  });

  test('follow a rule that is put right, until they have been backfilled', async () => {
    const { apply, standings, schedules, clock } = await createBilling('2027-03-05T00:00Z');
    await apply({ cron: '0 6 2 * *' });
    await apply({ ...paris, ...noHistory });
    await schedules.backfill('a', { from: '2027-03-01', to: '2027-03-31' });
    await apply({ ...paris, timeZone: 'Europe/London' });
    await clock.advance('1h');
    expect(await standings(...MARCH)).toEqual(['03-01 05:00 succeeded before creation']);
  });

  test('have a local time once, if it was also missed while the schedule was removed', async () => {
    const { apply, standings, schedules, clock } = await createBilling('2027-03-01T06:00Z');
    await apply({ cron: '0 6,8 1 * *', timeZone: 'Europe/Paris' });
    await clock.advanceTo('2027-03-01T08:00Z');
    await schedules.remove('a');
    await clock.advance('1d');
    await apply({ cron: '0 6,8 1 * *', timeZone: 'America/New_York' });
    expect(await standings(...MARCH)).toEqual([
      '03-01 05:00 missing before creation',
      '03-01 07:00 succeeded',
    ]);
  });

  test('leave out a local time that was a real tick in another zone', async () => {
    const { apply, standings, clock } = await createBilling('2027-03-01T07:00Z');
    await apply({ cron: '0 6,9 1 * *', timeZone: 'Europe/Paris' });
    await clock.advanceTo('2027-03-01T09:00Z');
    await apply({ cron: '0 6,9 1 * *', timeZone: 'America/New_York' });
    await clock.advance('1d');
    expect(await standings(...MARCH)).toEqual(['03-01 08:00 succeeded', '03-01 11:00 succeeded']);
  });
});

describe('what is not known is unknown, and never missing', () => {
  /** Leaves the state as the first release would have, which knows none of these fields. */
  async function asReleased({ raw, base }) {
    const state = JSON.parse(await raw.hget(`${base}schedules`, 'a'));
    for (const field of ['ruleSince', 'ruleCheckedAt', 'handover']) delete state[field];
    await raw.hset(`${base}schedules`, 'a', JSON.stringify(state));
    await raw.del(`${base}rules`);
  }
  const lose =
    (...keys) =>
    ({ raw, base }) =>
      raw.del(keys.map((key) => base + key));

  test.each([
    ['the first release edited the rule', asReleased, '03-01 05:00'],
    ['the past rules are lost', lose('rules'), '03-01 05:00'],
    ['they are damaged', ({ raw, base }) => raw.hset(`${base}rules`, 'a', 'junk'), '03-01 05:00'],
    ['the edits are lost too', lose('rules', 'edits:a'), '03-01 06:00'],
    ['the watermarks are lost', lose('trails'), '03-01 05:00'],
  ])('when %s', async (_, spoil, tick) => {
    const billing = await afterMarch(noHistory, { fails: () => true });
    const { apply, schedules, standings, clock } = billing;
    await apply({ ...paris, ...noHistory, timeZone: 'Europe/London' });
    await spoil(billing);
    expect(await standings(...MARCH)).toEqual([`${tick} unknown`]);
    await clock.advanceTo('2027-04-05');
    await apply({ ...paris, timeZone: 'Europe/Lisbon' });

    expect(await standings('2027-03-01', '2027-04-30')).toEqual([
      `${tick} unknown`,
      '04-01 05:00 missing',
    ]);
    expect((await schedules.explain('a', '2027-03-01')).standing).toBe('unknown');
    const march = { from: '2027-03-01', to: '2027-03-31' };
    await expect(schedules.backfill('a', march)).rejects.toThrow('unknown whether "a" succeeded');
    expect(await schedules.backfill('a', { ...march, force: true })).toMatchObject([
      { run: expect.any(String) },
    ]);
  });

  test('but an edit by the first release that kept the rule leaves it known', async () => {
    const billing = await afterMarch(noHistory, { fails: () => true });
    await billing.apply({ ...paris, payload: 1 });
    await asReleased(billing);
    expect(await billing.standings(...MARCH)).toEqual(['03-01 05:00 missing']);
  });

  test('but a lost state does not lose the rule, even if another is applied', async () => {
    const { raw, base, apply, standings } = await afterMarch(noHistory);
    await raw.hdel(`${base}schedules`, 'a');
    await apply({ ...paris, timeZone: 'Asia/Tokyo' });
    expect(await standings(...MARCH)).toEqual(['03-01 05:00 succeeded']);
  });

  test('in format 1, where the first release may have trimmed a success', async () => {
    const fails = ({ scheduledAt }) => scheduledAt.getUTCMonth() === 3;
    const { clock, standings } = await afterMarch(noHistory, { format: 1, fails });
    await clock.advanceTo('2027-05-05');
    expect(await standings('2027-03-01', '2027-05-31')).toEqual([
      '03-01 05:00 succeeded',
      '04-01 04:00 unknown',
      '05-01 04:00 succeeded',
    ]);
  });

  test('when there have been too many rules to keep', async () => {
    const { apply, standings, clock, raw, base } = await afterMarch(noHistory, {
      fails: () => true,
    });
    for (let edit = 0; edit < 12; edit++) {
      const instant = (_, n) => new Date(Date.UTC(2030 + edit, 0, n + 1));
      await apply({ at: Array.from({ length: 500 }, instant) });
      await clock.advance('1s');
    }
    expect(await standings(...MARCH)).toEqual(['03-01 05:00 unknown']);
    expect(await raw.hstrlen(`${base}rules`, 'a')).toBeLessThan(140_000);
  });
});
