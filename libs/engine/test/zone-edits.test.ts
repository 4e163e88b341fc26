import { describe, expect, test, vi } from 'vitest';
import { createBilling, short } from '../../../test/support/billing.js';

// On 1 March, 06:00 is at these hours in UTC.
const [TOKYO, PARIS, LONDON, NEW_YORK, LOS_ANGELES] = [
  'Asia/Tokyo', // 21 the day before
  'Europe/Paris', // 5
  'Europe/London', // 6
  'America/New_York', // 11
  'America/Los_Angeles', // 14
];

/** A monthly schedule in one zone, at 08:00 UTC on 1 March unless another time is given. */
async function monthly(timeZone, fields = {}, at = '2027-03-01T08:00Z') {
  const billing = await createBilling('2027-02-20T00:00Z');
  const move = (zone, more) =>
    billing.apply({ cron: '0 6 1 * *', ...fields, timeZone: zone, ...more });
  await move(timeZone);
  await billing.clock.advanceTo(at);
  /** Lets March pass, backfills it, and gives all that has been billed. */
  const march = async () => {
    await billing.clock.advanceTo('2027-03-10T00:00Z');
    await billing.schedules.backfill('a', { from: '2027-02-25', to: '2027-03-09' });
    await billing.clock.advance(0);
    return billing.billed.map(short);
  };
  return { ...billing, move, march };
}

describe('a local time that has fired', () => {
  test('is skipped in the new zone as AlreadyFired', async () => {
    const { move, march, story, schedules, ledger, clock, billed } = await monthly(PARIS);
    await move(NEW_YORK);
    expect((await schedules.get('a')).next).toBe('2027-04-01T10:00:00.000Z');
    expect((await schedules.explain('a', '2027-03-01 06:00')).sentences[1]).toMatch(
      /already fired/,
    );
    expect(await march()).toEqual(['03-01 05:00']);
    expect(await story()).toEqual(['03-01 05:00 succeeded', '03-01 11:00 skipped AlreadyFired']);
    expect(await ledger.runs.retryAll({ state: 'skipped' })).toMatchObject({ retried: [] });
    await clock.advanceTo('2027-04-02');
    expect(billed.map(short)).toEqual(['03-01 05:00', '04-01 10:00']);
  });

  test.each([
    ['several zones in a row', [[NEW_YORK], [TOKYO], [LOS_ANGELES]]],
    ['there and back and there', [[NEW_YORK], [PARIS], [NEW_YORK]]],
    ['zone and rule together', [[NEW_YORK, { cron: '0 6 1,15 * *' }]]],
    ['another rule in between', [[PARIS, { cron: '0 6 15 * *' }], [NEW_YORK]]],
    ['an edit of the payload afterwards', [[NEW_YORK], [NEW_YORK, { payload: 1 }]]],
    ['a zone in the expression', [[undefined, { cron: `CRON_TZ=${NEW_YORK} 0 6 1 * *` }]]],
    ['an instant in place of the rule', [[NEW_YORK, { cron: undefined, at: '2027-03-01T06:00' }]]],
  ])('does not fire again after %s', async (_, edits) => {
    const { move, march } = await monthly(PARIS, { successfulJobsHistoryLimit: 0 });
    for (const [zone, fields] of edits) await move(zone, fields);
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('does not fire in a third zone after it was skipped in the second', async () => {
    const { move, march, clock } = await monthly(PARIS);
    await move(NEW_YORK);
    await clock.advanceTo('2027-03-01T12:00Z');
    await move(LOS_ANGELES);
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('does not fire again when the schedule is removed and applied in another zone', async () => {
    const { move, march, schedules, clock } = await monthly(PARIS, {
      successfulJobsHistoryLimit: 0,
    });
    await schedules.remove('a');
    await clock.advance('1h');
    await move(NEW_YORK);
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('includes one that the edit itself settles, after an outage', async () => {
    const { move, march, outageUntil } = await monthly(PARIS, {}, '2027-02-28T00:00Z');
    outageUntil('2027-03-01T08:00Z');
    await move(NEW_YORK);
    outageUntil('2027-03-03T00:00Z');
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('includes one that was skipped in a pause, which a backfill runs once', async () => {
    const { move, march, schedules, clock, story } = await monthly(PARIS, {}, '2027-02-28T00:00Z');
    await schedules.pause('a', { until: '2027-03-02' });
    await clock.advanceTo('2027-03-01T08:00Z');
    await move(NEW_YORK);
    await clock.advanceTo('2027-03-03');
    expect(await story()).toEqual([
      '03-01 05:00 skipped Suspended',
      '03-01 11:00 skipped AlreadyFired',
    ]);
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('includes one that falls due while the edit is on its way', async () => {
    const { move, march, store, clock } = await monthly(PARIS, {}, '2027-03-01T04:59:59Z');
    const call = store.home.call.bind(store.home);
    let late = true;
    vi.spyOn(store.home, 'call').mockImplementation(async (name, ...rest) => {
      if (name === 'change' && late) {
        late = false;
        await clock.advance('2s');
      }
      return call(name, ...rest);
    });
    await move(NEW_YORK);
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('includes one that started before the clock was set back', async () => {
    const { move, march, outageUntil } = await monthly(PARIS);
    outageUntil('2027-03-01T04:00Z');
    await move(NEW_YORK);
    expect(await march()).toEqual(['03-01 05:00']);
  });

  test('includes one from before the schedule that was backfilled', async () => {
    const { apply, schedules, clock, billed } = await createBilling('2027-03-01T08:00Z');
    await apply({ cron: '0 6 1 * *', timeZone: PARIS });
    await schedules.backfill('a', { from: '2027-03-01', to: '2027-03-01' });
    await apply({ cron: '0 6 1 * *', timeZone: NEW_YORK });
    await clock.advance('1d');
    expect(billed.map(short)).toEqual(['03-01 05:00']);
  });
});

describe('a local time that is past only in the new zone', () => {
  test('keeps its old instant', async () => {
    const { move, march, schedules, clock, billed } = await monthly(NEW_YORK);
    const { forecast } = await schedules.apply(
      { a: { cron: '0 6 1 * *', timeZone: PARIS, job: 'bill' } },
      { dryRun: true },
    );
    expect(forecast).toMatchObject([{ appear: [], move: [], vanish: [] }]);
    await move(PARIS);
    expect((await schedules.get('a')).next).toBe('2027-03-01T11:00:00.000Z');
    expect(await march()).toEqual(['03-01 11:00']);
    expect((await schedules.explain('a', '2027-03-01 06:00')).verdict).toBe('succeeded');
    await clock.advanceTo('2027-04-02');
    expect(billed.map(short)).toEqual(['03-01 11:00', '04-01 04:00']);
  });

  test.each([
    ['several zones in a row', [[PARIS], [TOKYO], [LONDON]], '03-01 11:00'],
    ['there and back', [[PARIS], [NEW_YORK]], '03-01 11:00'],
    ['a zone in which it is still to come', [[PARIS], [LOS_ANGELES]], '03-01 14:00'],
    ['zone and rule together', [[PARIS, { cron: '0 6 1,15 * *' }]], '03-01 11:00'],
    ['an edit of the payload afterwards', [[PARIS], [PARIS, { payload: 1 }]], '03-01 11:00'],
    ['hours that go by local time', [[PARIS, { only: '05:00-07:00' }]], '03-01 11:00'],
  ])('fires once after %s', async (_, edits, at) => {
    const { move, clock, march, billed } = await monthly(NEW_YORK);
    for (const [zone, fields] of edits) await move(zone, fields);
    await clock.advance('1d');
    expect(billed.map(short)).toEqual([at]);
    expect(await march()).toEqual([at]);
  });

  test('fires when it had been opened ahead, with the new payload', async () => {
    const { move, ledger, clock } = await monthly(NEW_YORK, {}, '2027-03-01T10:59:58Z');
    await move(PARIS, { payload: 'new' });
    await clock.advance('1d');
    expect(await ledger.runs.list()).toMatchObject([
      { scheduledAt: '2027-03-01T11:00:00.000Z', state: 'succeeded', payload: 'new' },
    ]);
  });

  test('fires when the schedule is removed and applied again', async () => {
    const { move, schedules, clock, story } = await monthly(NEW_YORK);
    await schedules.remove('a');
    await move(PARIS);
    await clock.advance('1d');
    expect(await story()).toEqual(['03-01 11:00 succeeded']);
  });

  test('is skipped with a record in a pause, and a backfill runs it', async () => {
    const { move, march, schedules, clock, story } = await monthly(NEW_YORK);
    await move(PARIS);
    await schedules.pause('a', { for: '1d' });
    await clock.advance('2d');
    expect(await story()).toEqual(['03-01 11:00 skipped Suspended']);
    expect(await march()).toEqual(['03-01 11:00']);
  });

  test('goes if the new rule does not have it', async () => {
    const { move, march } = await monthly(NEW_YORK);
    await move(PARIS, { cron: '0 7 1 * *' });
    expect(await march()).toEqual([]);
  });

  test('puts off by a second the local time whose instant it has', async () => {
    const { move, march } = await monthly(NEW_YORK, { cron: '0 6,12 1 * *' });
    await move(PARIS);
    expect(await march()).toEqual(['03-01 11:00', '03-01 11:00:01']);
  });
});

describe('a tick that is moved to an earlier day', () => {
  // 1 March is moved to 26 February.
  const moved = { except: '2027-02-27..2027-03-01', onExcluded: 'previous' };

  test.each([
    [PARIS, NEW_YORK, '03-01 05:00'],
    [NEW_YORK, PARIS, '03-01 11:00'],
  ])('fires once when %s becomes %s on that day', async (from, to, at) => {
    const { move, march, clock, billed } = await monthly(from, moved, '2027-02-26T08:00Z');
    await move(to);
    await clock.advanceTo('2027-02-27');
    expect(billed.map(short)).toEqual([at]);
    await move(LOS_ANGELES);
    expect(await march()).toEqual([at]);
  });

  test('fires once when it fell due in an outage', async () => {
    const { move, outageUntil, clock, billed } = await monthly(PARIS, moved, '2027-02-21T00:00Z');
    outageUntil('2027-02-26T08:00Z');
    await move(NEW_YORK);
    await clock.advanceTo('2027-03-05');
    expect(billed.map(short)).toEqual(['03-01 05:00']);
  });

  test('fires once when the schedule is removed and applied again', async () => {
    const fields = { ...moved, successfulJobsHistoryLimit: 0 };
    const { move, march, schedules } = await monthly(PARIS, fields, '2027-02-26T08:00Z');
    await schedules.remove('a');
    await move(NEW_YORK);
    expect(await march()).toEqual(['03-01 05:00']);
  });
});

test("an operator's skip and postponement follow their local times", async () => {
  const { move, schedules, clock, story, ledger } = await monthly(PARIS, {}, '2027-02-21T00:00Z');
  await schedules.skip('a', { tick: '2027-03-01 06:00' });
  await schedules.postpone('a', { tick: '2027-04-01 06:00', to: '2027-04-03T00:00Z' });
  await move(NEW_YORK);
  expect((await schedules.get('a')).moves).toEqual([
    { tick: '2027-03-01T11:00:00.000Z', dueAt: null },
    { tick: '2027-04-01T10:00:00.000Z', dueAt: '2027-04-03T00:00:00.000Z' },
  ]);
  await clock.advanceTo('2027-03-05');
  expect(await story()).toEqual(['03-01 11:00 skipped SkippedByOperator']);
  await clock.advanceTo('2027-04-05');
  expect(await story()).toEqual(['04-01 10:00 succeeded']);
  expect((await ledger.runs.list())[0].startedAt).toBe('2027-04-03T00:00:00.000Z');
});

test('a tick that was cancelled while it was staged stays so in the new zone', async () => {
  const { move, ledger, clock, billed } = await monthly(PARIS, {}, '2027-03-01T04:59:58Z');
  await ledger.runs.cancel((await ledger.runs.list())[0].id);
  await move(NEW_YORK);
  await clock.advance('1d');
  expect(billed).toEqual([]);
});

test('a zone that is added beside another fires too', async () => {
  const inZone = (zone) => `CRON_TZ=${zone} 0 6 1 * *`;
  const { move, march } = await monthly(undefined, { cron: inZone(PARIS) });
  await move(undefined, { cron: [PARIS, NEW_YORK].map(inZone) });
  expect(await march()).toEqual(['03-01 05:00', '03-01 11:00']);
});

test("a window's opening fires once too", async () => {
  const { schedules, clock, billed } = await createBilling('2027-02-28T12:00Z');
  const sale = { start: '0 6 1 * *', end: '0 18 1 * *', onOpen: { job: 'bill' } };
  await schedules.apply({}, { windows: { sale: { ...sale, timeZone: PARIS } } });
  await clock.advanceTo('2027-03-01T08:00Z');
  await schedules.apply({}, { windows: { sale: { ...sale, timeZone: NEW_YORK } } });
  await clock.advance('1d');
  expect(billed.map(short)).toEqual(['03-01 05:00']);
});

test.each([
  [{ cron: '0 */6 * * *' }, ['03-01 11:00', '03-01 17:00']],
  [{ dst: 'wall-clock' }, ['03-01 11:00']],
])('%j follows the clock', async (fields, after) => {
  const { move, clock, billed } = await monthly(PARIS, fields);
  const before = billed.length;
  await move(NEW_YORK);
  await clock.advance('10h');
  expect(billed.slice(before).map(short)).toEqual(after);
});
