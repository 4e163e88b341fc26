import { describe, expect, test } from 'vitest';
import { extractAndReport, nightly, pipeline, tickId } from '../../../test/support/pipeline.js';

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
