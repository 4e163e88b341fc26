import { describe, expect, test } from 'vitest';
import {
  extractAndReport,
  HOUR,
  iso,
  nightly,
  pipeline,
  tickId,
} from '../../../test/support/pipeline.js';

describe('waiting', () => {
  test('a tick waits with no slot, starts at the success, and gets its result', async () => {
    const { ledger, clock, starts, run, explain, upstreamOf } = await pipeline(extractAndReport(), {
      extract: '10m',
    });
    await ledger.queues.limits('default', { concurrency: 1 });
    await clock.advance('2h5m');
    const upstream = { schedule: 'extract', id: tickId('extract', 2), scheduledAt: iso(2) };
    expect(await run('report', 2)).toMatchObject({
      state: 'waiting',
      reason: 'WaitingForUpstream',
      upstreams: [{ ...upstream, state: 'pending' }],
    });
    expect(await explain(tickId('report', 2))).toContain(`${upstream.id}, which is running`);

    await clock.advance('1h');
    expect(starts).toEqual([`extract@${2 * HOUR}`, `report@${2 * HOUR + 600}`]);
    expect(upstreamOf('extract:2')).toEqual({});
    expect(upstreamOf('report:2')).toEqual({
      extract: { id: upstream.id, scheduledAt: new Date(iso(2)), result: 'extract:2' },
    });
    expect((await run('report', 2)).upstreams).toEqual([
      { ...upstream, state: 'succeeded', reason: null },
    ]);
    expect((await ledger.schedules.get('report')).upstreams).toEqual(['extract']);
  });

  test('it waits for the last of several upstreams', async () => {
    const { clock, done } = await pipeline(
      { a: nightly, b: nightly, sum: { ...nightly, after: ['a', 'b'] } },
      { a: '20m', b: '5m' },
    );
    await clock.advance('3h');
    expect(done).toEqual(['b:2', 'a:2', 'sum:2']);
  });

  test('times need not be equal: another zone, a moved rule and a manual run all match', async () => {
    const { ledger, clock, apply, broken, upstreamOf } = await pipeline(
      extractAndReport({ cron: '0 9 * * *' }, { cron: '30 11 * * *', timeZone: 'Asia/Tokyo' }),
    );
    await clock.advance('12h');
    expect(upstreamOf('report:9').extract.result).toBe('extract:2.5');

    await apply({ extract: { cron: '15 5 * * *' } });
    broken.add('extract');
    await clock.advance('18h');
    broken.clear();
    const { id } = await ledger.runs.retry(tickId('extract', 29.25));
    await clock.advance('4h');
    expect(upstreamOf('report:33').extract).toMatchObject({ id, result: 'extract:29.25' });
  });

  test('the latest tick may be from the rule before an edit', async () => {
    const { clock, apply, upstreamOf } = await pipeline(extractAndReport({ cron: '0 9 * * *' }));
    await clock.advance('6h');
    await apply({ extract: { cron: '0 4 * * *' } });
    await clock.advance('4h');
    expect(upstreamOf('report:9').extract.result).toBe('extract:2');
  });

  test('excluded ticks are left out, and hide no failure', async () => {
    const { clock, broken, run, upstreamOf } = await pipeline(
      extractAndReport({}, { except: ['2027-01-05', '2027-01-07'] }),
    );
    await clock.advance('48h');
    expect(upstreamOf('report:26').extract.result).toBe('extract:2');
    broken.add('extract');
    await clock.advance('48h');
    expect(await run('report', 50)).toMatchObject({
      reason: 'UpstreamFailed',
      until: iso(74),
      upstreams: [{ id: tickId('extract', 50) }],
    });
  });

  test('success and result outlast history', async () => {
    const { ledger, clock, upstreamOf } = await pipeline(
      extractAndReport({ cron: '0 9 * * *' }, { successfulJobsHistoryLimit: 0 }),
    );
    await clock.advance('10h');
    expect(await ledger.runs.list({ schedule: 'extract' })).toEqual([]);
    expect(upstreamOf('report:9').extract).toMatchObject({ result: 'extract:2' });
  });

  test('it waits through a postponement and a back-off', async () => {
    const { ledger, clock, broken, done, run } = await pipeline(
      extractAndReport({}, { backoffLimit: 1, backoff: { seconds: 300 } }),
    );
    await ledger.schedules.postpone('extract', { by: '1h' });
    broken.add('extract');
    await clock.advance('3h1m');
    expect((await run('report', 2)).reason).toBe('WaitingForUpstream');
    broken.clear();
    await clock.advance('10m');
    expect(done).toEqual(['extract:2', 'report:2']);
  });

  test('a trigger waits neither for the upstream nor behind the tick that does', async () => {
    const { ledger, clock, done } = await pipeline(extractAndReport(), { extract: '2h' });
    await clock.advance('3h');
    await ledger.schedules.trigger('report');
    await clock.advance('2h');
    expect(done).toEqual(['report:3', 'extract:2', 'report:2']);
  });
});

describe('skipping', () => {
  test('waiters fill no slot, and all end when the upstream fails', async () => {
    const names = ['a', 'b', 'c'];
    const { ledger, clock, broken, add, starts, explain } = await pipeline(
      {
        extract: nightly,
        ...Object.fromEntries(names.map((name) => [name, { ...nightly, after: 'extract' }])),
      },
      { extract: '1h' },
    );
    await ledger.queues.limits('default', { concurrency: 2 });
    broken.add('extract');
    await clock.advance('2h10m');
    await add('other');
    await clock.advance('1h');
    expect(starts).toEqual([`extract@${2 * HOUR}`, `other@${2 * HOUR + 600}`]);
    expect(await ledger.runs.list({ state: 'skipped' })).toMatchObject(
      names.map(() => ({ reason: 'UpstreamFailed', finishedAt: iso(3) })),
    );
    expect(await explain(tickId('a', 2))).toMatch(
      /"extract" failed .* in extract-\d+ \(BackoffLimitExceeded\).*no disk.*--downstream/,
    );
  });

  test.each([
    ['paused', (ledger) => ledger.schedules.pause('extract'), 'skipped', 'Suspended'],
    ['skipped', (ledger) => ledger.schedules.skip('extract'), 'skipped', 'SkippedByOperator'],
  ])('an upstream that is %s', async (_, act, state, reason) => {
    const { ledger, clock, run, explain } = await pipeline(extractAndReport());
    await act(ledger);
    await clock.advance('2h');
    expect(await run('report', 2)).toMatchObject({
      reason: 'UpstreamFailed',
      upstreams: [{ state, reason }],
    });
    expect(await explain(tickId('report', 2))).toContain(reason);
  });

  test('a cancelled upstream, and one that had no tick yet', async () => {
    const { ledger, clock, run, explain } = await pipeline(
      extractAndReport({ cron: '0 1,2 * * *' }),
      { extract: '1h' },
    );
    await clock.advance('2h1m');
    await ledger.runs.cancel(tickId('extract', 2));
    await clock.advance('1s');
    expect(await explain(tickId('report', 1))).toContain('"extract" had no tick by then');
    expect((await run('report', 2)).upstreams).toMatchObject([{ state: 'cancelled' }]);
  });
});

describe('the policies of a tick that waits', () => {
  const hourly = (report) =>
    pipeline(extractAndReport({ cron: '0 2-4 * * *', ...report }), {
      extract: '150m',
      report: '1m',
    });
  const reasons = async (ledger) =>
    (await ledger.runs.list({ schedule: 'report' })).reverse().map((run) => run.reason);

  test.each([
    [{}, ['Superseded', null], ['report:4']],
    [{ catchUp: 'all' }, [null, null, null], ['report:2', 'report:3', 'report:4']],
    [
      { catchUp: 'all', startingDeadlineSeconds: 2 * HOUR },
      ['StartingDeadlineExceeded', null, null],
      ['report:3', 'report:4'],
    ],
    [
      { catchUp: 'all', concurrencyPolicy: 'Replace' },
      ['Replaced', 'Replaced', null],
      ['report:4'],
    ],
    [{ catchUp: 'all', concurrencyPolicy: 'Skip' }, [null, 'AlreadyActive'], ['report:2']],
  ])('%j', async (policy, expected, ran) => {
    const { ledger, clock, done } = await hourly(policy);
    await clock.advance('6h');
    expect(await reasons(ledger)).toEqual(expected);
    expect(done).toEqual(['extract:2', ...ran]);
  });

  test('Replace cancels nothing for a tick whose upstream then fails', async () => {
    const cron = '0 2,3 * * *';
    const { clock, broken, done } = await pipeline(
      extractAndReport({ cron, concurrencyPolicy: 'Replace' }, { cron }),
      { extract: '10m', report: '90m' },
    );
    await clock.advance('3h');
    broken.add('extract');
    await clock.advance('2h');
    expect(done).toEqual(['extract:2', 'report:2']);
  });

  test('an ordered group lets the upstream pass, and otherwise keeps its order', async () => {
    const group = 'tenant';
    const { ledger, clock, add, starts } = await pipeline(
      extractAndReport(
        { group, cron: '0 2,5 * * *' },
        { group, jitterSeconds: { min: 9, max: 9 } },
      ),
    );
    await ledger.queues.limits('default', { perGroup: { ordered: true } });
    await clock.advance('4h59m59s');
    await add('later', { group, delay: '1s' });
    await clock.advance('1h');
    expect(starts.map((start) => start.split('@')[0])).toEqual([
      'extract',
      'report',
      'report',
      'later',
    ]);
  });

  test('nor is an ordered group held by a tick that is behind one that waits', async () => {
    const both = { group: 'tenant', cron: '0 2,3 * * *', catchUp: 'all' };
    const { ledger, clock, done } = await pipeline(extractAndReport(both, both));
    await ledger.queues.limits('default', { perGroup: { ordered: true } });
    await ledger.schedules.postpone('extract', { by: '2h' });
    await clock.advance('3h30m');
    await ledger.schedules.trigger('report');
    await clock.advance('2h');
    expect(done).toEqual(['extract:3', 'report:3.5', 'extract:2', 'report:2', 'report:3']);
  });
});
