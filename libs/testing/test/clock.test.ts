import { expect, inject, onTestFinished, test } from 'vitest';
import { fail, hang, untilAborted } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';
import { createTestLedger } from '../src/index.js';

async function stage(work, options) {
  const made = await createTestLedger({
    now: '2027-03-27',
    redis: inject('redis'),
    handlers: { work: (run) => work(run, made.clock) },
    ...options,
  });
  onTestFinished(made.close);
  const outcomes = async () =>
    (await made.ledger.runs.list())
      .reverse()
      .map(({ scheduledAt, finishedAt, state, reason }) =>
        [scheduledAt.slice(8, 16), reason ?? state, finishedAt?.slice(11, 19)].join(' ').trim(),
      );
  return { ...made, outcomes };
}

test('days pass through a clock change, on a private Redis', async () => {
  const { ledger, clock, outcomes } = await stage(() => {}, { redis: undefined });
  await ledger.schedules.apply({
    a: { cron: '30 2 * * *', timeZone: 'Europe/Berlin', job: 'work' },
  });
  await clock.advance('3d');
  expect(await outcomes()).toEqual([
    '27T01:30 succeeded 01:30:00',
    '28T01:00 succeeded 01:00:00',
    '29T00:30 succeeded 00:30:00',
  ]);
  expect(clock.now()).toEqual(new Date('2027-03-30'));
});

test('back-off, timeouts and deadlines follow the clock', async () => {
  const work = ({ payload }, clock) => (payload === 'fail' ? fail() : clock.sleep('1h'));
  const { ledger, clock } = await stage(work);
  const [failing, slow] = await ledger.enqueueMany([
    { job: 'work', payload: 'fail', backoffLimit: 2 },
    { job: 'work', attemptTimeoutSeconds: 60, activeDeadlineSeconds: 100 },
  ]);
  await clock.advance('1d');
  const attempts = async ({ id }) =>
    (await ledger.runs.get(id)).attemptHistory.map(
      ({ finishedAt, cause }) => `${finishedAt.slice(14, 19)} ${cause}`,
    );
  expect(await attempts(failing)).toEqual(['00:00 Error', '00:10 Error', '00:30 Error']);
  expect(await attempts(slow)).toEqual(['01:00 Timeout', '01:40 DeadlineExceeded']);
});

test.each([untilAborted, hang])('a handler that hangs fails at its deadline %#', async (work) => {
  const { ledger, clock, outcomes } = await stage(work, { patience: 20 });
  await ledger.enqueue('work', null, { activeDeadlineSeconds: 600 });
  await clock.advance('1h');
  expect(await outcomes()).toEqual(['27T00:00 DeadlineExceeded 00:10:00']);
});

test('overlap and catch-up are the real ones', async () => {
  const { ledger, clock, outcomes } = await stage(() => clock.sleep('150m'));
  await ledger.schedules.apply({ a: { cron: '@hourly', job: 'work' } });
  await clock.advanceTo('2027-03-27T03:45');
  expect(await outcomes()).toEqual([
    '27T01:00 succeeded 03:30:00',
    '27T02:00 Superseded 03:00:00',
    '27T03:00 running',
  ]);
  await clock.jump('30d');
  expect((await ledger.runs.list({ state: 'skipped' }))[0].count).toBeGreaterThan(700);
});

test('a handler can await another run', async () => {
  const { ledger, clock } = await stage(async ({ payload }) =>
    payload
      ? clock.sleep('1m').then(() => 7)
      : ledger.runs.result((await ledger.enqueue('work', 'child')).id),
  );
  const { id } = await ledger.enqueue('work', null, { activeDeadlineSeconds: 120 });
  await clock.advance('1h');
  expect(await ledger.runs.result(id)).toBe(7);
});

test('keys expire, and a debounce stops waiting at maxWait', async () => {
  const payloads = [];
  const { ledger, clock } = await stage(({ payload }) => payloads.push(payload));
  for (let minute = 0; minute < 7; minute++) {
    await ledger.enqueue('work', minute, { debounce: { key: 'k', delay: '90s', maxWait: '200s' } });
    await clock.advance('1m');
  }
  expect(payloads).toEqual([3]);
  const keyed = async () => (await ledger.enqueue('work', 'x', { key: 'k' })).created;
  expect([await keyed(), await keyed(), await clock.advance('24h').then(keyed)]).toEqual([
    true,
    false,
    true,
  ]);
});

test('closing leaves nothing in a shared Redis', async () => {
  const { raw } = await createWorld();
  const { ledger, close } = await stage(() => {});
  await ledger.enqueue('work');
  expect(await raw.keys('cronledger-test-*')).not.toEqual([]);
  await close();
  expect(await raw.keys('cronledger-test-*')).toEqual([]);
});
