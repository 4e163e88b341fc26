import { readFileSync } from 'node:fs';
import { expect, inject, onTestFinished, test } from 'vitest';
import { NonRetryableError, RetryAfter } from '#core';
import { fail, untilAborted } from '../../../test/support/handlers.js';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';
import { createTestLedger } from '../../testing/src/index.js';

const told = new Set();

async function said(ledger, time) {
  const { verdict, run, sentences } = await ledger.schedules.explain('a', time);
  told.add(verdict).add(run?.reason);
  return sentences.join(' ');
}

/** An hourly schedule, created at 08:30, on a clock that the test moves. */
async function hourly(fields = {}) {
  const work = ({ payload, attempt }) => {
    if (payload === 'refuse') throw new NonRetryableError('no');
    if (payload === 'later') throw new RetryAfter('1h');
    return payload === 'fail' || (payload === 'once' && attempt === 1)
      ? fail()
      : payload && clock.sleep(payload === 'once' ? '3s' : payload);
  };
  const strict = {
    job: {
      name: 'strict',
      options: {},
      schema: { '~standard': { validate: () => ({ issues: [{ message: 'no' }] }) } },
    },
    run() {},
  };
  const handlers = [{ job: { name: 'work', options: {} }, run: work }, strict];
  const { ledger, clock, close } = await createTestLedger({
    now: '2027-01-04T08:30',
    redis: inject('redis'),
    handlers,
  });
  onTestFinished(close);
  const apply = (more) =>
    ledger.schedules.apply({ a: { cron: '0 * * * *', job: 'work', ...fields, ...more } });
  await apply();
  return { ledger, clock, apply };
}

test.each([
  [
    { payload: 'fail', backoffLimit: 11, backoff: { seconds: 1, maxSeconds: 1 } },
    '09:30',
    '09:00',
    /due\. Attempts before the last 10 are left out\. Attempt 3, .* Attempt 12, /,
  ],
  [
    { payload: 'once', jitterSeconds: { min: 5, max: 5 } },
    '09:30',
    '09:00',
    /^It ran and succeeded, in 13.0s\. Jitter delayed it by 5.0s.* 0ms after it was due\. Attempt 1, on test, ended after 0ms with Error: "no luck"\. Attempt 2, on test, succeeded in 3.0s\.$/,
  ],
  [{}, '08:59:58', '2027-01-04 09:00', /^It has not run yet: it is due in 2.0s/],
  [{ payload: '1h' }, '09:10', undefined, /^It is running, and has been for 10m.*is under way/],
  [{ payload: 'fail' }, '09:00:05', undefined, /^It is waiting out its back-off/],
  [{ payload: 'later' }, '09:10', undefined, /^It is waiting because its handler asked.* 10:00:00/],
  [{ payload: '3h' }, '10:10', undefined, /^It is waiting for a-1799053200 to end/],
  [
    { job: 'other' },
    '09:10',
    undefined,
    /no live worker on the queue "default" has a handler for "other".* Deploy/,
  ],
  [{ job: undefined, command: 'x' }, '09:10', undefined, /may run command work.*--allow-commands/],
  [
    { payload: 'fail', backoffLimit: 0 },
    '09:10',
    undefined,
    /^It ran and failed, .*backoffLimit allowed no further attempt/,
  ],
  [
    { payload: '1h', activeDeadlineSeconds: 60 },
    '09:10',
    undefined,
    /it ran out of its activeDeadlineSeconds. It ended at Mon 2027-01-04 09:01:00 UTC/,
  ],
  [{ payload: 'refuse' }, '09:10', undefined, /said not to retry/],
  [{ job: 'strict' }, '09:10', undefined, /schema refused the payload/],
  [
    { payload: '9h' },
    '13:10',
    '11:00',
    /skipped because newer ticks were due.* all 3 ticks from Mon 2027-01-04 10:00:00 UTC to Mon 2027-01-04 12:00:00 UTC/,
  ],
  [{ payload: '9h' }, '13:10', '11:01', /^That was not a tick/],
  [
    { payload: '9h', startingDeadlineSeconds: 60 },
    '10:10',
    undefined,
    /had not started within its startingDeadlineSeconds/,
  ],
  [{ payload: '9h', concurrencyPolicy: 'Skip' }, '10:10', undefined, /concurrencyPolicy is Skip/],
  [
    { payload: '9h', concurrencyPolicy: 'Replace' },
    '10:10',
    '09:00',
    /cancelled because a newer run fell due/,
  ],
  [{ except: '09:00-09:30' }, '09:10', undefined, /fell outside "only" or inside "except"/],
  [
    { except: '09:00-09:30' },
    '08:40',
    undefined,
    /still to come, in 20m\. .*will be skipped, because it falls/,
  ],
  [
    { timeZone: 'Asia/Kolkata' },
    '12:00',
    '16:20',
    /not a tick.*Every hour, in Asia\/Kolkata.*nearest ticks are Mon 2027-01-04 16:00:00 \+05:30 and Mon 2027-01-04 17:00:00 \+05:30/,
  ],
  [{}, '09:10', '08:00', /did not exist yet: it was created at Mon 2027-01-04 08:30:00 UTC/],
  [{ successfulJobsHistoryLimit: 1 }, '11:10', '09:00', /^History no longer reaches that far/],
  [{ cron: '0 9 * * *' }, '09:10', '2027-01-04', /^It ran and succeeded/],
])('%j, at %s, about %s', async (fields, now, time, want) => {
  const { ledger, clock } = await hourly(fields);
  await clock.advanceTo(`2027-01-04T${now}`);
  expect(await said(ledger, time)).toMatch(want);
});

test("operators' actions are in the ledger, and in the answers", async () => {
  const { ledger, clock } = await hourly({ payload: '10m' });
  const { schedules, runs } = ledger;
  await schedules.skip('a');
  await schedules.postpone('a', { tick: '2027-01-04T10:00', by: '5m' });
  expect(await said(ledger, '2027-01-04T10:00')).toMatch(/will be due at .* 10:05:00/);
  await clock.advanceTo('2027-01-04T10:10');
  await runs.cancel('a-1799056800');
  await schedules.pause('a', { note: 'audit' });
  await clock.advance('1h');
  await schedules.resume('a');
  await runs.retry('a-1799056800');
  await schedules.backfill('a', { from: '2027-01-04T11:00', to: '2027-01-04T11:00' });
  await schedules.trigger('a');

  expect(await said(ledger, '09:00')).toMatch(
    /an operator asked for that.* The tick was skipped by \S+ at .* 08:30:00/,
  );
  expect(await said(ledger, '10:00')).toMatch(
    /It was cancelled by \S+ at .* 10:10:00.*postponed by.*asked for again as run_/,
  );
  expect(await said(ledger, '11:00')).toMatch(
    /paused or suspended.* paused by .* with the note "audit"/,
  );
  expect((await schedules.edits('a')).map(({ action }) => action).reverse()).toEqual([
    'created',
    'skipped',
    'postponed',
    'cancelled',
    'paused',
    'resumed',
    'retried',
    'backfilled',
    'triggered',
  ]);
});

test('the past is explained by the definition of its time', async () => {
  const { ledger, clock, apply } = await hourly();
  await clock.advanceTo('2027-01-04T09:45');
  await apply({ cron: '30 * * * *' });
  await clock.advanceTo('2027-01-04T10:45');
  expect(await said(ledger, '09:30')).toMatch(
    /not a tick.* It had another definition then: Every hour\. It was edited by/,
  );
  expect(await said(ledger, '10:00')).toMatch(
    /It would have been one, but the schedule was edited by/,
  );
  expect((await ledger.schedules.explain('a', '10:10')).nearest).toEqual([
    '2027-01-04T09:00:00.000Z',
    '2027-01-04T10:30:00.000Z',
  ]);
  expect((await ledger.schedules.explain('a', '2027-01-04')).run.id).toBe('a-1799053200');
  await ledger.schedules.remove('a');
  await clock.advance('2h');
  expect(await said(ledger, '10:30')).toMatch(/^It ran and succeeded/);
  await apply();
  expect(await said(ledger, '12:00')).toMatch(/did not exist then: it was removed by/);
  expect((await ledger.schedules.edits('a')).map(({ summary }) => summary)).toEqual([
    'Created',
    'Removed',
    'Changed cron',
    'Created',
  ]);
  await expect(ledger.schedules.explain('b')).rejects.toMatchObject({ code: 'NotFound' });
});

test('a missing producer, a missing worker, a small worker and a busy one are each named', async () => {
  const world = await createWorld({ startAt: '2027-01-04T08:30:00Z' });
  const { ledger } = world;
  await ledger.schedules.apply({
    a: { cron: '0 * * * *', job: 'work', resources: { requests: { cpu: 2 } } },
  });
  world.travel('2027-01-04T09:01:00Z');
  const says = (pattern) => expect.poll(() => said(ledger)).toMatch(pattern);
  await says(/has not become a run, because no producer is alive/);
  await ledger.startProducer();
  await says(/no live worker takes the queue "default"/);
  const small = await world.startWorker({ capacity: { cpu: 1 } });
  await says(/has the capacity/);
  await small.stop();

  await ledger.enqueue('work', null, { queue: 'busy' });
  await world.startWorker({ queues: ['busy'], concurrency: 1, then: untilAborted });
  const { id } = await ledger.enqueue('work', null, { queue: 'busy' });
  await expect
    .poll(async () => (await ledger.runs.explain(id)).sentences[0])
    .toMatch(/its turn in the queue "busy", which has 1 waiting and 1 running on 1 worker/);
});

test('a local time that had already fired', async () => {
  const world = await createWorld({ startAt: '2027-01-04T08:30:00Z' });
  await world.ledger.schedules.apply({ a: { cron: '0 9 * * *', job: 'work' } });
  // As a producer with other zone data leaves it; zones.test.ts gets there the long way.
  const key = `${world.keys.base}schedules`;
  await world.raw.hset(
    key,
    'a',
    JSON.stringify({
      ...JSON.parse(await world.raw.hget(key, 'a')),
      wallClocks: { UTC: Date.parse('2027-01-04T09:00Z') },
    }),
  );
  world.travel('2027-01-04T09:01:00Z');
  await world.ledger.startProducer();
  await expect.poll(() => said(world.ledger)).toMatch(/local time had already fired/);
});

test('a run whose work was lost', async () => {
  const world = await createWorld({ startAt: '2027-01-04T08:30:00Z' });
  await world.ledger.schedules.apply({
    a: { cron: '0 9 * * *', job: 'work', payload: 'x'.repeat(1000) },
  });
  world.travel('2027-01-04T09:01:00Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  await world.raw.del(`${world.keys.base}work`);
  await world.startWorker();
  await expect.poll(() => said(world.ledger)).toMatch(/what the ledger held for it was lost/);
});

const inQueue = (limits) => (ledger) => ledger.queues.limits('default', limits);

test.each([
  [inQueue({ perGroup: { concurrency: 1 } }), /its group "g" has reached its concurrency of 1/],
  [inQueue({ perGroup: { rateLimit: { max: 1, duration: '2h' } } }), /allowed at .* 10:30:00/],
  [(ledger) => ledger.groups.pause('default', 'g'), /its group "g" is paused/],
  [(ledger) => ledger.queues.pause('default'), /queue "default" is paused/],
])('a tick that is held says by what: %#', async (hold, want) => {
  const { ledger, clock } = await hourly({ group: 'g' });
  await hold(ledger);
  await ledger.enqueue('work', '1d', { group: 'g' });
  await clock.advanceTo('2027-01-04T09:10');
  expect(await said(ledger, '09:00')).toMatch(want);
});

test.each([
  [(run) => run.sleep('nap', '1h'), /sleeping in the step "nap" until .* 10:00:00/],
  [(run) => run.receive('go'), /waiting for the message "go"/],
  [(run) => run.children('all', [{ job: 'other' }]), /in the step "all" for its child/],
])('a tick whose handler has suspended says for what: %#', async (work, want) => {
  const { ledger, clock } = await createStaged(work);
  await ledger.schedules.apply({ a: { cron: '0 9 * * *', job: 'work' } });
  await clock.advance('9h');
  expect(await said(ledger)).toMatch(want);
});

test('a tick that waits for its upstream, and is skipped when that fails', async () => {
  const { ledger, clock } = await hourly();
  const rule = { cron: '0 9 * * *', job: 'work' };
  await ledger.schedules.apply({
    up: { ...rule, payload: '1h', activeDeadlineSeconds: 600 },
    a: { ...rule, after: ['up'] },
  });
  await clock.advanceTo('2027-01-04T09:05');
  expect(await said(ledger)).toMatch(/waiting for an upstream/);
  await clock.advance('10m');
  expect(await said(ledger)).toMatch(/The upstream "up" failed/);
});

test('the tests above have met every state and reason', () => {
  const [types] = readFileSync('libs/core/src/run.ts', 'utf8').split('export type RunReason');
  const [absences] = /type Absence =[^;]*/.exec(
    readFileSync('libs/engine/src/explain/describe-tick.ts', 'utf8'),
  );
  const all = [...(types + absences).matchAll(/'(\w+)'/g)].map(([, word]) => word);
  expect(all.filter((word) => !told.has(word))).toEqual([]);
});
