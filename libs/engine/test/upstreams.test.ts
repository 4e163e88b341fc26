import { describe, expect, test } from 'vitest';
import { createStaged } from '../../../test/support/staged.js';

const HOUR = 3600;
const tickId = (name, hours) => `${name}-${Date.parse('2027-01-04') / 1000 + hours * HOUR}`;
const iso = (hours) => new Date(Date.parse('2027-01-04') + hours * HOUR * 1000).toISOString();
const nightly = { cron: '0 2 * * *' };

/** Each schedule's work takes `takes[name]`, fails while its name is in `broken`, and returns its tick. */
async function pipeline(schedules, takes = {}) {
  const [broken, given, done] = [new Set(), [], []];
  const staged = await createStaged(async (run, clock) => {
    const tick = `${run.payload}:${(run.scheduledAt - Date.parse(iso(0))) / HOUR / 1000}`;
    given.push({ tick, upstream: run.upstream });
    if (takes[run.payload]) await clock.sleep(takes[run.payload]);
    if (broken.has(run.payload)) throw new Error('no disk');
    done.push(tick);
    return tick;
  });
  const apply = (some, options) =>
    staged.ledger.schedules.apply(
      Object.fromEntries(
        Object.entries(some).map(([name, own]) => [
          name,
          { job: 'work', payload: name, backoffLimit: 0, ...own },
        ]),
      ),
      options,
    );
  await apply(schedules);
  const run = (name, hours) => staged.ledger.runs.get(tickId(name, hours));
  const upstreamOf = (tick) => given.findLast((one) => one.tick === tick).upstream;
  return { ...staged, apply, broken, done, run, upstreamOf };
}

const extractAndReport = (report, extract) => ({
  extract: { ...nightly, ...extract },
  report: { ...nightly, after: ['extract'], ...report },
});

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

describe('doing work again', () => {
  const diamond = {
    extract: nightly,
    left: { ...nightly, after: 'extract' },
    right: { cron: '0 2,3 * * *', after: 'extract' },
    summary: { cron: '0 4 * * *', after: ['left', 'right'] },
  };

  test('a retry with downstream runs what was skipped, in order, as often as it takes', async () => {
    const { ledger, clock, broken, done, explain, upstreamOf } = await pipeline(diamond, {
      extract: '1m',
      right: '1m',
    });
    broken.add('extract');
    await clock.advance('5h');
    expect(await explain(tickId('summary', 4))).toMatch(/"left" was skipped.*"extract" failed/);
    const first = await ledger.runs.retry(tickId('extract', 2), { downstream: true });
    await clock.advance('1h');
    expect(done).toEqual([]);

    broken.clear();
    const { id, downstream } = await ledger.runs.retry(first.id, { downstream: true });
    expect(downstream.map(({ retryOf }) => retryOf)).toEqual([
      tickId('left', 2),
      tickId('right', 2),
      tickId('right', 3),
      tickId('summary', 4),
    ]);
    await clock.advance('1h');
    expect(done).toEqual(['extract:2', 'left:2', 'right:2', 'right:3', 'summary:4']);
    expect(upstreamOf('left:2').extract.id).toBe(id);
  });

  test('it leaves what was skipped for another night, and a plain retry leaves all', async () => {
    const { ledger, clock, broken, done } = await pipeline(extractAndReport());
    broken.add('extract');
    await clock.advance('3d');
    broken.clear();
    await ledger.runs.retry(tickId('extract', 26), { downstream: true });
    await ledger.runs.retry(tickId('extract', 50));
    await ledger.runs.retry(tickId('report', 2));
    await clock.advance('1m');
    expect(done.sort()).toEqual(['extract:26', 'extract:50', 'report:26']);
  });

  test('it finds more skipped ticks than history has entries', async () => {
    const often = { cron: '* 2,3 * * *' };
    const { ledger, clock, broken, done } = await pipeline({
      ...extractAndReport(often),
      mail: { ...often, after: 'report' },
    });
    broken.add('extract');
    await clock.advance('4h');
    broken.clear();
    await ledger.runs.retry(tickId('extract', 2), { downstream: true });
    await clock.advance('1m');
    expect(new Set(done).size).toBe(241);
  });

  test('a backfill of several keeps their order for each tick', async () => {
    const { ledger, clock, done, upstreamOf } = await pipeline(
      extractAndReport({}, { concurrencyPolicy: 'Allow', successfulJobsHistoryLimit: 0 }),
      { extract: '1m' },
    );
    const range = { from: '2027-01-01', to: '2027-01-03' };
    const ticks = await ledger.schedules.backfill(['report', 'extract'], range);
    expect(ticks.map(({ schedule }) => schedule[0]).join('')).toBe('rrreee');
    await clock.advance('1h');
    expect(done.slice(3)).toEqual(['report:-70', 'report:-46', 'report:-22']);
    expect(upstreamOf('report:-46').extract).toMatchObject({
      id: ticks[4].run,
      result: 'extract:-46',
    });
  });
});

describe('the graph', () => {
  test('a cycle, an unknown name and a one-off job are refused, and nothing is applied', async () => {
    const { ledger, apply } = await pipeline(extractAndReport());
    const refusals = [
      [{ x: { ...nightly, after: 'x' } }, /schedules.x.after: this makes a cycle.*"x" after "x"/],
      [{ extract: { ...nightly, after: 'report' } }, /"extract" after "report" after "extract"/],
      [
        { y: nightly, x: { ...nightly, after: ['y', 'nope'] } },
        /after\[1\]: unknown schedule "nope"/,
      ],
      [{ y: { runOnStart: true }, x: { ...nightly, after: 'y' } }, /"y" has no ticks/],
    ];
    for (const [schedules, message] of refusals)
      await expect(apply(schedules)).rejects.toThrow(message);
    await expect(
      ledger.schedules.upsert('x', { ...nightly, job: 'work', after: 'nope' }),
    ).rejects.toMatchObject({ code: 'InvalidInput' });
    expect(await ledger.schedules.list()).toHaveLength(2);
  });

  test('what another waits for is neither removed nor pruned, whoever owns that', async () => {
    const { ledger, apply } = await pipeline(extractAndReport());
    await apply({ mail: { ...nightly, after: 'report' } }, { owner: 'other' });
    await expect(ledger.schedules.remove('extract')).rejects.toMatchObject({
      code: 'WrongState',
      message: expect.stringContaining('as "report" waits for it'),
    });
    await expect(apply({}, { prune: true })).rejects.toThrow('as "mail" waits for it');
    await expect(ledger.removeByName(['extract', 'report'])).rejects.toThrow('"mail"');
    expect(await ledger.schedules.list()).toHaveLength(3);

    await apply({ mail: nightly }, { owner: 'other' });
    expect(await ledger.removeByName(['extract', 'report'])).toHaveLength(2);
  });

  test('of two callers who would break it together, one is refused', async () => {
    const { ledger, apply } = await pipeline({ a: nightly, b: nightly, c: nightly });
    const refused = async (...calls) =>
      (await Promise.allSettled(calls)).filter(({ status }) => status === 'rejected').length;
    const after = (name, upstream) => apply({ [name]: { ...nightly, after: upstream } });
    expect(await refused(after('a', 'b'), after('b', 'a'))).toBe(1);
    for (let turns = 0; turns < 8; turns++) {
      await apply({ c: nightly, d: nightly });
      const remove = async () => {
        for (let turn = 0; turn < turns; turn++) await ledger.schedules.get('c');
        await ledger.schedules.remove('c');
      };
      expect(await refused(after('d', 'c'), remove())).toBe(1);
    }
  });

  test('a tick that waits is skipped when its upstream is removed after all', async () => {
    const { clock, apply, run } = await pipeline(extractAndReport(), { extract: '1h' });
    await clock.advance('2h1m');
    await apply({ report: nightly }, { prune: true });
    await clock.advance('1s');
    expect((await run('report', 2)).upstreams).toMatchObject([{ state: 'missing' }]);
  });
});
