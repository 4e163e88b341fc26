import { describe, expect, test, vi } from 'vitest';
import { RetryAfter } from '#engine';
import { causes, fail } from '../../../test/support/handlers.js';
import { project } from '../../../test/support/journal.js';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const throws = (...given) => Promise.reject(new RetryAfter(...given));

test('the run comes back as itself, and spends neither backoffLimit nor a doubling', async () => {
  const keys = new Set();
  const { ledger, add, clock, starts, explain } = await createStaged((run) => {
    keys.add(run.idempotencyKey);
    return [fail, () => throws('60s'), () => throws(5000), fail][run.attempt - 1]?.();
  });
  const [id] = await add('x', { backoffLimit: 2 });
  await clock.advance('69s');
  expect(await ledger.runs.get(id)).toMatchObject({ state: 'waiting', reason: 'RetryAfter' });
  expect(await explain(id)).toMatch(/again later \(RetryAfter\).*due at Mon 2027-01-04 00:01:10/);
  await clock.advance('1h');
  const run = await ledger.runs.get(id);
  expect(starts).toEqual(['x@0', 'x@10', 'x@70', 'x@75', 'x@95']);
  expect(causes(run)).toEqual(['Error', 'RetryAfter', 'RetryAfter', 'Error', null]);
  expect([run.state, run.reason, ...keys]).toEqual(['succeeded', null, id]);
});

test('a date is read by the ledger’s clock, and one that is past is no wait', async () => {
  const dates = [new Date('2027-01-04T01:00Z'), new Date(0)];
  const { add, clock, starts } = await createStaged(() => dates[0] && throws(dates.shift()));
  await add('x');
  await clock.advance('2h');
  expect(starts).toEqual(['x@0', 'x@3600', 'x@3600']);
});

test('the deadline keeps running', async () => {
  const { ledger, add, clock, explain } = await createStaged(() => throws('1h'));
  const [id] = await add('x', { activeDeadlineSeconds: 30 });
  await clock.advance('29s');
  expect(await explain(id)).toContain('It will fail at its deadline, Mon 2027-01-04 00:00:30');
  await clock.advance('1s');
  expect(await ledger.runs.get(id)).toMatchObject({ reason: 'DeadlineExceeded', attempts: 1 });
});

test('a run that always asks for no wait is slowed down, and its history is bounded', async () => {
  const { ledger, add, clock, starts } = await createStaged(() => throws(0));
  const [id] = await add('x', { backoffLimit: 0 });
  await clock.advance(0);
  expect(starts).toHaveLength(11);
  await clock.advance('10s');
  const { attempts, attemptHistory } = await ledger.runs.get(id);
  expect([attempts, attemptHistory.length]).toEqual([111, 100]);
});

test.each([
  [{ ordered: true }, ['A@0', 'A@60', 'B@60']],
  [{ concurrency: 1 }, ['A@0', 'B@0', 'A@60']],
])('under %j it keeps its place in the order, but no slot', async (perGroup, expected) => {
  const { ledger, add, clock, starts } = await createStaged(
    () => starts.length === 1 && throws('1m'),
  );
  await ledger.queues.limits('default', { perGroup });
  await add('A B', { group: 'a' });
  await clock.advance('1h');
  expect(starts).toEqual(expected);
});

test.each([
  [['60'], /^RetryAfter: expected a duration with units.*"60"/],
  [[-1], /^RetryAfter: expected a duration/],
  [[NaN], /^RetryAfter: expected a duration/],
  [[], /^RetryAfter: expected a duration/],
  [['200000d'], /100 years/],
  [[new Date(NaN)], /^RetryAfter: expected a date/],
  [['1s', { hold: true }], /^RetryAfter.hold: expected group or queue, got true/],
  [['1s', { hld: 'group' }], /unknown key "hld".*"hold"/],
  [['1s', 'group'], /expected a map of fields/],
])('the arguments %j are refused', (given, message) => {
  expect(() => new RetryAfter(...given)).toThrow(message);
});

test('a subclass from another copy is recognised, and a namesake or a spoiled one is not', async () => {
  vi.resetModules();
  const other = await import('../../core/src/retry-after.js');
  expect(other.RetryAfter).not.toBe(RetryAfter);
  class Throttled extends other.RetryAfter {
    name = 'Throttled';
  }
  const thrown = {
    copy: new Throttled('1h', { cause: new Error('HTTP 429') }),
    namesake: Object.assign(new Error('no'), { name: 'RetryAfter', wait: 5 }),
    spoiled: Object.assign(new RetryAfter('1h'), { wait: 'soon' }),
  };
  const { ledger, add, clock, reasonOf } = await createStaged((run) =>
    Promise.reject(thrown[run.payload]),
  );
  const ids = await add('copy namesake spoiled');
  await clock.advance(0);
  expect(await Promise.all(ids.map(reasonOf))).toEqual(['RetryAfter', 'Backoff', 'Backoff']);
  expect((await ledger.runs.get(ids[0])).attemptHistory[0].error).toBe(
    'Throttled: try again in 60m; caused by Error: HTTP 429',
  );
});

const HANDLERS = `
import { RetryAfter } from 'cronledger';
export default {
  later(run) { if (run.attempt === 1) throw new RetryAfter(20, { hold: 'group' }); },
  fail(run) { if (run.attempt === 1) throw new Error('429'); },
};`;

describe.each(['inline', 'process'])('with isolation %s', (isolation) => {
  test('middleware sees it and may throw it, and nothing reports a failure', async () => {
    const world = await createWorld();
    const seen = [];
    const translate = (_, next) =>
      next().catch((error) => {
        seen.push(error);
        return error instanceof RetryAfter ? Promise.reject(error) : throws(1);
      });
    const handlers = project({ 'h.js': HANDLERS }).file('h.js');
    await world.startWorker({ handlers, middleware: [translate] });
    const failurePolicy = [{ action: 'FailJob', onExitCodes: { operator: 'NotIn', values: [9] } }];
    for (const job of ['later', 'fail']) {
      const options = { isolation, backoffLimit: 0, failurePolicy };
      const { id } = await world.ledger.enqueue(job, null, options);
      expect(causes(await world.reaches(id, { state: 'succeeded' }))).toEqual(['RetryAfter', null]);
    }
    expect(seen[0]).toMatchObject({ wait: 20, hold: 'group' });
    expect(world.logs.filter(({ level }) => ['warn', 'error'].includes(level))).toEqual([]);
    expect(world.logs.filter(({ message }) => message === 'coming back later')).toHaveLength(2);
  });
});

describe('backoff.jitter', () => {
  async function waitsWith(backoff) {
    const { add, clock, starts } = await createStaged(({ attempt }) => attempt === 1 && fail());
    await add(Array(40).fill('x').join(' '), { backoff });
    await clock.advance('100s');
    return starts.slice(40).map((start) => Number(start.slice(2)));
  }

  test('takes up to that share off each wait, and differs between runs', async () => {
    const waits = await waitsWith({ seconds: 100, jitter: 0.25 });
    expect(waits).toHaveLength(40);
    expect(Math.min(...waits)).toBeGreaterThanOrEqual(75);
    expect(Math.max(...waits) - Math.min(...waits)).toBeGreaterThan(12);
  });

  test('of 0 takes nothing off', async () => {
    expect(await waitsWith({ seconds: 100, jitter: 0 })).toEqual(Array(40).fill(100));
  });

  test.each([-0.1, 1.5, true])('of %j is refused', async (jitter) => {
    await expect(waitsWith({ jitter })).rejects.toThrow(/jitter: expected a number from 0 to 1/);
  });
});
