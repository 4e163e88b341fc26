import { describe, expect, test } from 'vitest';
import { extractAndReport, nightly, pipeline } from '../../../test/support/pipeline.js';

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
