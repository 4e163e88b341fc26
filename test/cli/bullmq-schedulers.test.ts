import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { parseSchedule, Rule } from '#core';
import { readBullMqSchedulers } from '#formats';
import { readRepeats, SourceQueue } from '#redis';
import { oldQueue } from '../support/bullmq.js';
import { cli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

const NOW = Date.parse('2031-01-15T10:20:30.400Z');
const HOUR = 3_600_000;
const TICKS = 6;

/** BullMQ goes by its host's clock, so a test can move it on. */
function setClock(at) {
  vi.useFakeTimers({ toFake: ['Date'], now: at });
  onTestFinished(() => vi.useRealTimers());
}

async function read(old, context) {
  const { redis, prefix, name: queue } = old;
  const source = await SourceQueue.open({ redis, prefix, queue, logger: console });
  onTestFinished(() => source.close());
  const { version } = (await source.inspect()).meta;
  const { document, notices } = readBullMqSchedulers(await readRepeats(source), {
    queue,
    job: '{name}',
    now: Date.now(),
    timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    version,
    ...context,
  });
  const lines = notices.map(({ path, message }) => `${path.slice(1).join('.')}: ${message}`);
  return { schedules: document.schedules, notices: lines };
}

function ourTicks(name, definition) {
  const rule = new Rule(parseSchedule(name, definition), { name, since: NOW + 1234 });
  const ticks = [];
  for (let tick = rule.next(NOW); tick && ticks.length < TICKS; tick = rule.next(tick.at))
    ticks.push(new Date(tick.at));
  return ticks;
}

/** Has a real worker do the job that is due, if one is. */
async function runDue(worker) {
  const job = await worker.getNextJob('token', { block: false });
  await job?.moveToCompleted(null, 'token', false);
}

/** Moves the clock from each job to the next. The times are rounded up to seconds. */
async function theirTicks(old, worker = old.worker(null, { autorun: false })) {
  const ticks = [];
  while (ticks.length < TICKS) {
    const [, score] = await old.raw.zrange(`${old.prefix}:mail:delayed`, 0, 0, 'WITHSCORES');
    if (!score) break;
    const due = Math.floor(score / 4096);
    ticks.push(new Date(Math.ceil(due / 1000) * 1000));
    vi.setSystemTime(due + 1);
    await runDue(worker);
  }
  return ticks;
}

const RULES = [
  { pattern: '0 9 * * 1-5', tz: 'America/New_York' },
  { pattern: '*/20 15 3 * * *', tz: 'Asia/Kolkata' },
  { pattern: '30 4 * * *' },
  { pattern: '0 9 * * *', tz: 'UTC+3' },
  { pattern: '0 9 * * *', tz: 'utc-11' },
  { pattern: '0 9 * * *', tz: 'UTC', endDate: 8e15 },
  { pattern: '0 0 L * ?', tz: 'UTC' },
  { pattern: '0 0 * * 5L', tz: 'UTC' },
  { pattern: '0 0 0 ? * 1#2', tz: 'UTC' },
  { pattern: '0 0 13 * 5', tz: 'UTC' },
  { pattern: '0 0 */1 * 2', tz: 'UTC' },
  { pattern: '0 0 * * 1/2', tz: 'UTC' },
  { pattern: '3 * * *', tz: 'UTC' },
  { pattern: '@weekly', tz: 'Europe/Berlin' },
  { pattern: '0 9 * * *', tz: 'Asia/Tokyo', utc: true },
  { pattern: '0 * * * *', tz: 'UTC', startDate: new Date('2031-02-01T00:00Z') },
  { pattern: '0 * * * *', tz: 'UTC', endDate: new Date('2031-01-15T13:00Z') },
  { pattern: '0 * * * *', tz: 'UTC', limit: 3 },
  { every: 7 * 60_000 },
  { every: 25 * HOUR, limit: 4 },
];

const KINDS = [
  ['5.1', 'repeatable'],
  ['5.34', 'repeatable'],
  ['5.34', 'scheduler'],
  ['5.81', 'repeatable'],
  ['5.81', 'scheduler'],
  ['6', 'scheduler'],
];

const MORE_RULES = {
  '5.1 repeatable': [{ every: HOUR, immediately: true }],
  '5.81 repeatable': [{ every: HOUR, immediately: true }],
  '5.34 scheduler': [{ every: HOUR, offset: 5000 }],
  '5.81 scheduler': [{ every: HOUR, startDate: NOW + 50 * HOUR }],
  '6 scheduler': [
    { every: HOUR, offset: 5000 },
    { every: HOUR, offset: 5000, startDate: new Date('2031-02-01T00:00Z') },
    { pattern: '@weekends', tz: 'UTC' },
    { pattern: '@minutely' },
  ],
};

const add = ({ queue }, kind, repeat, { id = 'id', name = 'send', data, opts } = {}) =>
  kind === 'scheduler'
    ? queue.upsertJobScheduler(id, repeat, { name, data, opts })
    : queue.add(name, data, { ...opts, repeat });

describe.each(KINDS)('BullMQ %s, %s', (release, kind) => {
  test.each([...RULES, ...(MORE_RULES[`${release} ${kind}`] ?? [])])(
    '%j keeps its ticks',
    async (repeat) => {
      setClock(NOW);
      const old = await oldQueue(release);
      await add(old, kind, repeat);
      const worker = old.worker(null, { autorun: false });
      await runDue(worker);
      const { schedules, notices } = await read(old);
      expect(Object.keys(schedules), notices.join()).toHaveLength(1);
      expect(notices.join()).not.toMatch(/is not a tick|overdue/);
      const ours = ourTicks(...Object.entries(schedules)[0]);
      expect(ours.length).toBeGreaterThan(2);
      expect(ours).toEqual(await theirTicks(old, worker));
    },
  );

  test('the template carries over, and what has no equal gets a notice', async () => {
    const old = await oldQueue(release);
    const backoff = { type: 'exponential', delay: 1500, jitter: 0.5 };
    const opts = { attempts: 3, backoff, priority: 4, removeOnComplete: 10 };
    const repeat = { pattern: '0 9 * * *', tz: 'Europe/Paris' };
    await add(old, kind, repeat, { id: 'a:b:c', name: 'a:b:c', data: { to: ['ops'] }, opts });
    expect(await read(old)).toEqual({
      schedules: {
        'mail:a:b:c': {
          cron: '0 9 * * *',
          timeZone: 'Europe/Paris',
          job: 'a:b:c',
          payload: { to: ['ops'] },
          queue: 'mail',
          concurrencyPolicy: 'Allow',
          priority: 4,
          backoffLimit: 2,
          backoff: { seconds: 1.5, maxSeconds: 365 * 86_400, jitter: 0.5 },
        },
      },
      notices: [expect.stringMatching(/^removeOnComplete: this is not honoured/)],
    });
  });
});

test.each(['5.1', '5.34', '5.81'])('BullMQ %s: keys and job ids become names', async (release) => {
  const old = await oldQueue(release, { settings: { repeatKeyHashAlgorithm: 'sha256' } });
  const hourly = { pattern: '0 * * * *' };
  await old.fill(2500, () => ({ delay: 1000 }));
  await old.queue.add('a', { n: 1 }, { repeat: hourly, jobId: 'tenant' });
  await old.queue.add('b', { n: 2 }, { repeat: { ...hourly, key: 'chosen' } });
  await old.queue.add('twin', { n: 3 }, { repeat: hourly });
  await old.queue.add('twin', { n: 3 }, { repeat: { every: HOUR } });
  const { schedules, notices } = await read(old);
  const twin = [expect.stringMatching(/^mail:twin:[\da-f]{8}$/), 3];
  expect(
    Object.entries(schedules)
      .map(([name, { payload }]) => [name, payload.n])
      .sort(),
  ).toEqual([['mail:a:tenant', 1], ['mail:chosen', 2], twin, twin]);
  expect(notices).toEqual(Array(2).fill(expect.stringContaining('another has its name')));
});

test('a repeatable job from 5.1 is read after later releases have run it', async () => {
  setClock(NOW);
  const old = await oldQueue('5.1');
  await old.queue.add('send', { id: 7 }, { repeat: { pattern: '0 * * * *' } });
  const later = await oldQueue('5.81', { prefix: old.prefix });
  await theirTicks(later);
  expect(await read(old)).toMatchObject({
    schedules: { 'mail:send': { cron: '0 * * * *', payload: { id: 7 } } },
    notices: [],
  });
});

test.each([
  [{ every: 1500 }, {}, /repeat.every: 1500 ms is not a whole number.*left out/, 0],
  [{ every: HOUR }, {}, /overdue/, 1],
  [{ every: HOUR, offset: 500 }, {}, /up to a second later/, 1],
  [{ every: HOUR, offset: 1000, endDate: NOW + 9 * HOUR }, {}, /endDate: .*once more/, 1],
  [{ pattern: '0 * * * *', limit: 2 }, {}, /limit: .*ends by 2031-01-15T12:00:00Z/, 1],
  [{ pattern: '0 9 * * *', tz: 'UTC+2:30' }, {}, /repeat.tz: .*left out/, 0],
  [{ pattern: '0 9 * * *' }, { name: 'a\nb' }, /name: .*see --job.*left out/, 0],
  [{ pattern: '0 9 * * *' }, { id: 'a\u001bb' }, /so it is named "mail:a_b:/, 1],
  [{ pattern: '0 9 * * *' }, { data: 'x'.repeat(2 ** 20) }, /data: .*1 MiB.*left out/, 0],
  [{ pattern: '0 9 * * *' }, { opts: { lifo: true } }, /lifo: this is not honoured/, 1],
  ...[
    [{ type: 'mine' }, /backoff: a custom strategy/],
    [{ type: 'fixed', delay: 5, factor: 3 }, /backoff.factor: this is not honoured/],
  ].map(([backoff, said]) => [{ pattern: '@daily' }, { opts: { attempts: 2, backoff } }, said, 1]),
])('%j: notice %#', async (repeat, template, notice, count) => {
  setClock(NOW);
  const old = await oldQueue();
  await add(old, 'scheduler', repeat, template);
  const { schedules, notices } = await read(old);
  expect(notices).toContainEqual(expect.stringMatching(notice));
  expect(Object.keys(schedules)).toHaveLength(count);
});

test('a next run that is no date leaves out only its own scheduler', async () => {
  const old = await oldQueue('5.1');
  // This release joins an interval that is text to the time, where it means to add it.
  await old.queue.add('broken', {}, { repeat: { every: '60000' } });
  await old.queue.add('sound', {}, { repeat: { every: HOUR } });
  const { schedules, notices } = await read(old);
  expect(Object.keys(schedules)).toEqual(['mail:sound']);
  expect(notices).toEqual([expect.stringMatching(/out of range.*left out/)]);
});

test('a notice names a repeatable job as the file does, and is given once if many share it', async () => {
  const old = await oldQueue('5.81');
  const opts = { repeat: { pattern: '0 9 * * *', tz: 'UTC' }, removeOnComplete: true };
  for (const name of 'abcd') await old.queue.add(name, {}, opts);
  await old.queue.add('report', {}, { ...opts, keepLogs: 5 });
  await old.queue.add('poll', {}, { repeat: { every: 1500 } });
  const { stderr } = await cli(old.args);
  expect(
    stderr
      .trim()
      .split('\n')
      .sort((a, b) => a.length - b.length),
  ).toEqual([
    'notice: report.keepLogs: this is not honoured',
    expect.stringMatching(/^notice: poll.repeat.every: .*left out$/),
    expect.stringMatching(/^notice: \w+.removeOnComplete: .*goes for 4 other schedulers$/),
  ]);
});

test('H is fixed at what BullMQ drew for the next run', async () => {
  setClock(NOW);
  const old = await oldQueue();
  await add(old, 'scheduler', { pattern: 'H/20 H(2-5) * * *', tz: 'Asia/Kolkata' });
  const { schedules, notices } = await read(old);
  const { next } = await old.queue.getJobScheduler('id');
  expect(ourTicks('mail:id', schedules['mail:id'])[0]).toEqual(new Date(next));
  expect(notices).toEqual(Array(2).fill(expect.stringContaining('anew for each run')));
});

test('a custom strategy, a wrong zone and an ended scheduler are each noticed', async () => {
  setClock(NOW);
  const custom = await oldQueue('6', { settings: { repeatStrategy: (now) => now + 77_000 } });
  await add(custom, 'scheduler', { pattern: 'RRULE:FREQ=DAILY' }, { id: 'a' });
  await add(custom, 'scheduler', { pattern: '0 9 * * *' }, { id: 'b' });
  expect((await read(custom)).notices).toEqual([
    expect.stringMatching(/^repeat.pattern: .*left out/),
    expect.stringContaining('custom repeatStrategy'),
  ]);

  const old = await oldQueue();
  await add(old, 'scheduler', { pattern: '0 9 * * *', limit: 1 });
  expect((await read(old, { timeZone: 'Pacific/Chatham' })).notices.join()).toContain('--tz');
  expect((await read(old, { timeZone: undefined })).notices.join()).toContain('no zone is named');
  await theirTicks(old);
  expect(await read(old)).toEqual({ schedules: {}, notices: [expect.stringContaining('ended')] });
});

test.each(['5.81', '6'])(
  'BullMQ %s: the command changes nothing, and apply keeps the next runs',
  async (release) => {
    const [old, world] = [await oldQueue(release), await createWorld()];
    const startDate = Date.now() + HOUR + 123;
    const data = { text: '\u001b[2J' };
    await add(old, 'scheduler', { every: 7 * HOUR, startDate }, { id: 'sync', data });
    await add(old, 'scheduler', { pattern: '0 0 29 2 *', tz: 'Asia/Tokyo' }, { id: 'leap' });
    await old.queue.setGlobalConcurrency(3);
    const before = await old.dump();

    const { status, stdout, stderr } = await cli([...old.args, '--job', 'mail.{name}']);
    expect(status, stderr).toBe(0);
    expect(stderr).toContain('notice: the queue has a global concurrency of 3');
    expect(stdout).not.toContain('\u001b');
    expect(await cli([...old.args, '--strict'])).toMatchObject({ status: 2, stdout: '' });
    expect(await old.dump()).toEqual(before);

    const applied = await cli(['apply', '-', '--strict', ...storeFlags(world)], { input: stdout });
    expect(applied.status, applied.stderr).toBe(0);
    for (const { key, next } of await old.queue.getJobSchedulers()) {
      expect(await world.ledger.schedules.get(`mail:${key}`)).toMatchObject({
        next: new Date(Math.ceil(next / 1000) * 1000).toISOString(),
        definition: { job: 'mail.send' },
      });
    }
  },
);
