import { describe, expect, test } from 'vitest';
import { DAY, SECOND } from '#core';
import { openLedger } from '#engine';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const takes = (duration) => (_, clock) => clock.sleep(duration);

describe('a pause', () => {
  test('lets attempts go on, and starts nothing new until it ends', async () => {
    const { ledger, add, clock, starts, reasonOf } = await createStaged(takes('10s'));
    const [running] = await add('running');
    await clock.advance(0);
    expect(await ledger.queues.pause('default')).toMatchObject({ paused: true, running: 1 });
    const held = [...(await add('plain')), ...(await add('grouped', { group: 'a' }))];
    await add('other', { queue: 'other' });
    await clock.advance('1m');
    expect(await ledger.runs.get(running)).toMatchObject({ state: 'succeeded' });
    expect(await Promise.all(held.map(reasonOf))).toEqual(['QueuePaused', 'QueuePaused']);

    expect(await ledger.queues.resume('default')).toMatchObject({ paused: false, waiting: 2 });
    await clock.advance(0);
    expect(starts.sort()).toEqual(['grouped@60', 'other@0', 'plain@60', 'running@0']);
  });

  test('is the one that BullMQ knows, and is told once however often it is made', async () => {
    const world = await createWorld();
    const [{ queues }, queue] = [world.ledger, world.queue()];
    await queues.pause('default');
    await queues.pause('default');
    expect(await queue.isPaused()).toBe(true);
    await queues.resume('default');
    expect(await queue.isPaused()).toBe(false);
    const events = await world.raw.xrange(queue.keys.events, '-', '+');
    expect(events.map(([, fields]) => fields.join(' '))).toEqual(['event paused', 'event resumed']);

    await world.ledger.enqueue('work');
    await queue.pause();
    expect(await queues.list()).toMatchObject([{ paused: true, waiting: 1, held: 1 }]);
  });

  test("leaves BullMQ's marker for the workers when it ends, though every job is delayed", async () => {
    const world = await createWorld();
    await world.ledger.enqueue('work', null, { group: 'a' });
    const marker = () => world.raw.zscore(world.queue().keys.marker, '0');
    await world.ledger.queues.pause('default');
    expect(await marker()).toBeNull();
    await world.ledger.queues.resume('default');
    expect(await marker()).toBe('0');
  });

  test('that BullMQ ends lets grouped runs go too', async () => {
    const world = await createWorld();
    await world.ledger.queues.pause('default');
    await world.startWorker();
    const { id } = await world.ledger.enqueue('work', null, { group: 'a' });
    await world.reaches(id, { reason: 'QueuePaused' });
    await world.queue().resume();
    await world.reaches(id, { state: 'succeeded' });
  });

  test('holds in every partition', async () => {
    const world = await createWorld();
    const prefix = `${world.prefix}-3`;
    const ledger = await world.open((options) => openLedger({ ...options, prefix, partitions: 3 }));
    await ledger.queues.pause('default');
    await ledger.queues.limits('default', { concurrency: 5 });
    await world.startWorker({ on: ledger });
    for (let count = 0; count < 6; count++) await ledger.enqueue('work');
    const limits = { concurrency: 5, partitions: 3 };
    await expect
      .poll(() => ledger.queues.list())
      .toMatchObject([{ name: 'default', paused: true, waiting: 6, workers: 1, limits }]);
    expect(world.calls).toEqual([]);
    await ledger.queues.resume('default');
    await expect.poll(() => world.calls).toHaveLength(6);
  });

  test('is refused for a name that no queue can have', async () => {
    const { queues } = (await createWorld()).ledger;
    await expect(queues.pause('a:b')).rejects.toThrow(/^queue: expected a queue name without ":"/);
    await expect(queues.resume()).rejects.toThrow(/^queue: /);
  });
});

test.each([
  ['a pause', ({ queues }, on) => queues[on ? 'pause' : 'resume']('q')],
  ['a limit', ({ queues }, on) => queues.limits('q', { concurrency: on ? 1 : null })],
  [
    'limits for groups',
    ({ queues }, on) => queues.limits('q', { perGroup: on ? { weight: 2 } : null }),
  ],
  ['a paused group', ({ groups }, on) => groups[on ? 'pause' : 'resume']('q', 'a')],
])('an empty queue is listed while it has %s, and then leaves nothing', async (_, set) => {
  const { ledger, clock } = await createStaged();
  await set(ledger, true);
  const [listed] = await ledger.queues.list();
  expect(listed).toMatchObject({ name: 'q', waiting: 0 });
  await clock.advance(30 * DAY);
  expect((await ledger.overview()).queues).toEqual([listed]);
  await clock.advance(5 * SECOND);
  expect(await ledger.queues.list()).toEqual([listed]);

  await set(ledger, false);
  await clock.advance(5 * SECOND);
  expect(await ledger.queues.list()).toEqual([]);
});

describe('the runs that groups hold back', () => {
  const statusOf = ({ queues }) => queues.get('default');

  test('are waiting, but do not make the queue look old', async () => {
    const { ledger, add, clock } = await createStaged(takes('1d'));
    await ledger.groups.pause('default', 'paused');
    await ledger.groups.limits('default', 'full', { concurrency: 1 });
    await ledger.groups.limits('default', 'slow', { rateLimit: { max: 1, duration: '1d' } });
    await ledger.groups.limits('default', 'ordered', { ordered: true });
    for (const group of ['paused', 'full', 'slow', 'ordered']) await add('1 2 3', { group });
    await add('later', { group: 'paused', delay: '1d' });
    await clock.advance('1h');
    const pausedGroups = {
      count: 1,
      first: [{ name: 'paused', since: '2027-01-04T00:00:00.000Z' }],
    };
    expect(await statusOf(ledger)).toMatchObject({
      ...{ waiting: 9, held: 9, running: 3, later: 1, ageMs: 0 },
      ...{ groups: 4, pausedGroups },
    });

    await add('later', { group: 'none due', delay: '1d' });
    expect(await ledger.groups.get('default', 'none due')).toMatchObject({ waitingSince: null });
    expect(await ledger.groups.get('default', 'paused')).toMatchObject({
      waitingSince: '2027-01-04T00:00:00.000Z',
    });

    await ledger.groups.limits('default', 'full', { concurrency: 2 });
    expect(await statusOf(ledger)).toMatchObject({ waiting: 9, held: 8, ageMs: 3_600_000 });
  });

  test('do not look like a missing worker, and their pause is reported', async () => {
    const { ledger } = await createWorld({ startAt: '2027-01-04T00:00Z' });
    const metrics = await ledger.startMetrics();
    await ledger.groups.pause('default', 'tenant:1');
    await ledger.queues.pause('idle');
    await ledger.enqueue('work', null, { group: 'tenant:1', at: '2027-01-01' });
    const findings = async () =>
      (await ledger.doctor())
        .filter(({ check, level }) => /queues|handlers/.test(check) && level !== 'ok')
        .map(({ level, message }) => `${level}: ${message}`);
    expect(await findings()).toEqual([
      expect.stringMatching(/^warning: .* has 1 paused group: "tenant:1" since 2027-01-04T00:00/),
      'warning: the queue "idle" is paused',
    ]);
    const text = await metrics.text();
    const gauges = { depth: 1, held: 1, unserved: 0, age_seconds: 0, groups: 1, paused_groups: 1 };
    for (const [name, value] of Object.entries(gauges))
      expect(text).toContain(`\ncronledger_queue_${name}{queue="default"} ${value}\n`);
    expect(text).toContain('\ncronledger_queue_paused{queue="idle"} 1\n');
    expect(text).not.toContain('tenant');

    await ledger.groups.resume('default', 'tenant:1');
    expect(await findings()).toContainEqual(
      'problem: 1 run waiting on the queue "default", which no live worker takes',
    );
  });

  test('no longer count once a rate limit has ended, though no worker has asked', async () => {
    const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
    const { ledger } = world;
    await ledger.groups.limits('default', 'a', { rateLimit: { max: 1, duration: '1h' } });
    await ledger.enqueueMany([1, 2].map(() => ({ job: 'work', group: 'a' })));
    const worker = await world.startWorker();
    await expect.poll(() => statusOf(ledger)).toMatchObject({ waiting: 1, held: 1, running: 0 });
    await worker.stop();
    world.travel(DAY);
    expect(await statusOf(ledger)).toMatchObject({ waiting: 1, held: 0 });
  });

  test.each([
    [300, 1, 305],
    [0, 300, 5],
  ])('are counted with %i more paused groups and %i free ones', async (paused, free, held) => {
    const { ledger, add } = await createStaged();
    const named = (count, start) => Array.from({ length: count }, (_, n) => `${start}${n}`);
    await Promise.all(
      ['large', ...named(paused, 'p')].map((name) => ledger.groups.pause('default', name)),
    );
    await add('1 2 3 4 5', { group: 'large' });
    await ledger.enqueueMany(
      [...named(paused, 'p'), ...named(free, 'f')].map((group) => ({ job: 'work', group })),
    );
    expect(await statusOf(ledger)).toMatchObject({ waiting: 5 + paused + free, held });
  });
});
