import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hasLabels, HOUR, MINUTE } from '#core';
import { announce, finishAndFetch, heartbeat, keysOf, Store, sweep, upgrade } from '#redis';
import { createWorld } from '../../../test/support/world.js';
import { disagreements } from './model/agreement.js';
import { takeSnapshot } from './model/snapshot.js';

const fixture = JSON.parse(readFileSync('test/fixtures/format-1.json', 'utf8'));

const worker = {
  id: 'w',
  leaseMs: 10 * HOUR,
  jobs: new Map([
    ['work', {}],
    ['bulk', {}],
  ]),
  queues: ['default', 'bulk'],
  allowed: [],
};

const SEARCHES = [
  { job: 'work' },
  { job: 'unknown' },
  { labels: { tenant: '1' } },
  { labels: { batch: '7' } },
  { schedule: 'tenant:1/hourly' },
  { job: 'work', state: 'scheduled' },
  { job: 'work', state: 'waiting' },
  { job: 'work', state: 'succeeded' },
  { job: 'work', state: 'skipped' },
  { job: 'work', labels: { tenant: '1' }, state: 'waiting' },
  ...['waiting', 'running', 'succeeded', 'failed', 'cancelled'].map((state) => ({ state })),
];

const toBytes = (value) => (value.base64 ? Buffer.from(value.base64, 'base64') : value);

async function loadFixture() {
  const world = await createWorld({ startAt: fixture.at });
  world.freeze(fixture.at);
  await Promise.all(
    fixture.commands.map(([command, key, ...values]) =>
      world.raw.call(command, key.replace('fixture', world.prefix), ...values.map(toBytes)),
    ),
  );
  return { ...world, ledger: await world.open(), store: await openStore(world) };
}

const openStore = (world, more) => world.open((options) => Store.open({ ...options, ...more }));

const advance = (world, ms) => world.freeze(new Date(world.now() + ms).toISOString());

const formatOf = async ({ raw, keys }) => Number(await raw.hget(keys.format, 'version'));

/** Looks now and after each minute, with `beforeLook`, and resolves to the different answers. */
async function watch(world, minutes, beforeLook) {
  const states = new Set();
  for (let minute = 0; minute <= minutes; minute++) {
    if (minute > 0) advance(world, MINUTE);
    await beforeLook?.();
    states.add(await upgrade(world.store));
  }
  return [...states];
}

/** What the processes of format 1 write to show that they are alive. They name no format. */
const OLD_SIGNS = {
  'an old process': ({ raw, keys, now }) =>
    raw
      .multi()
      .hset(`${keys.base}processes`, 'old', JSON.stringify({ id: 'old', about: '{}' }))
      .zadd(`${keys.base}processes:leases`, now() + 1000, 'old')
      .exec(),
  'an old worker': ({ raw, keys, now }) =>
    raw
      .multi()
      .hset(`${keys.base}workers`, 'old', JSON.stringify({ id: 'old', queues: [], can: {} }))
      .zadd(`${keys.base}workers:expiry`, now() + 1000, 'old')
      .exec(),
  'an old client': ({ raw, keys, now }) =>
    raw.zadd(`${keys.base}outbox`, now() + 1000, 'default:run_00c2dbd58acea14af7be'),
};

async function expectRaisedAfterAnHour(world, beforeLook) {
  expect(await watch(world, 59, beforeLook)).toEqual(['waiting']);
  advance(world, MINUTE - 1);
  expect(await upgrade(world.store)).toBe('waiting');
  expect(await formatOf(world)).toBe(1);
  advance(world, 1);
  expect(await upgrade(world.store)).toBe('done');
  expect(await formatOf(world)).toBe(2);
}

test('the format is raised after a quiet hour, which newer processes do not disturb', async () => {
  const world = await loadFixture();
  await announce(world.store, 'new', {}, 10 * HOUR);
  await heartbeat(world.store.home, worker, [], { idleQueues: [] });
  await expectRaisedAfterAnHour(world);
});

test.each(Object.keys(OLD_SIGNS))(
  'it stays while %s is seen, and for an hour more',
  async (sign) => {
    const world = await loadFixture();
    const swept = () => sweep(world.store.home);
    expect(await watch(world, 61, () => OLD_SIGNS[sign](world).then(swept))).toEqual(['waiting']);
    // The last sight of it is just before its sign runs out.
    advance(world, 999);
    await swept();
    await upgrade(world.store);
    advance(world, 1);
    await swept();
    expect(await watch(world, 59, swept)).toEqual(['waiting']);
    expect(await formatOf(world)).toBe(1);
    advance(world, MINUTE);
    expect(await upgrade(world.store)).toBe('done');
    expect(await formatOf(world)).toBe(2);
  },
);

test('the hour begins again after a time when nobody was watching', async () => {
  const world = await loadFixture();
  await watch(world, 50);
  advance(world, 2 * HOUR);
  await expectRaisedAfterAnHour(world);
});

test('an old process in one partition keeps them all in format 1', async () => {
  const world = await createWorld({ startAt: fixture.at });
  world.freeze(fixture.at);
  await world.raw.hset(world.keys.format, 'version', 1);
  world.store = await openStore(world, { partitions: 2 });
  const second = { ...world, keys: keysOf(world.prefix, 1) };
  const formats = () => Promise.all([world, second].map(formatOf));

  await OLD_SIGNS['an old worker'](second);
  expect(await watch(world, 61)).toEqual(['waiting']);
  expect(await formats()).toEqual([1, 1]);
  await world.raw.del(`${second.keys.base}workers`);
  expect(await watch(world, 60)).toEqual(['waiting', 'done']);
  expect(await formats()).toEqual([2, 2]);
});

/** Checks each search against the whole list, which no new index has a part in. */
async function searchAll({ ledger }) {
  const all = await ledger.runs.list({ limit: 10_000 });
  for (const { labels, ...fields } of SEARCHES) {
    const matches = (run) =>
      hasLabels(run.labels, labels) &&
      Object.entries(fields).every(([name, value]) => run[name] === value);
    const found = await ledger.runs.list({ ...fields, labels, limit: 10_000 });
    expect(
      found.map(({ id }) => id),
      JSON.stringify({ ...fields, labels }),
    ).toEqual(all.filter(matches).map(({ id }) => id));
  }
  return all;
}

async function readAll(world) {
  const { schedules, windows } = world.ledger;
  return {
    schedules: await schedules.list(),
    runs: await searchAll(world),
    windows: await windows.list(),
    edits: await schedules.edits('paused'),
  };
}

async function expectExactIndexes(world) {
  const faults = disagreements(await takeSnapshot(world));
  expect(faults.filter((fault) => fault.startsWith('runs:'))).toEqual([]);
}

/** Makes the past hour a quiet one, so that the next step raises the format at the same time of day. */
async function almostQuiet(world) {
  advance(world, -HOUR);
  expect(await watch(world, 59)).toEqual(['waiting']);
  advance(world, MINUTE);
}

test('the fixture reads after the upgrade as it did when it was written', async () => {
  const world = await loadFixture();
  const before = await readAll(world);
  expect(before).toMatchObject(fixture.reads);
  await almostQuiet(world);
  expect(await upgrade(world.store)).toBe('done');
  expect(await readAll(world)).toEqual(before);
  await expectExactIndexes(world);
});

const BULK = 1600;

/** The fixture, with more runs than one step indexes and with open runs of a schedule. */
async function loadLargeLedger() {
  const world = await loadFixture();
  const { ledger } = world;
  const runs = Array.from({ length: BULK }, (_, index) => ({
    job: 'bulk',
    queue: 'bulk',
    labels: { size: 'bulk', batch: String(index % 50) },
    successfulJobsHistoryLimit: 20,
    // Few are due, which keeps the searches' answers short.
    delay: index < 100 ? 0 : '1d',
  }));
  await ledger.enqueueMany(runs);
  await ledger.schedules.trigger('tenant:1/hourly');
  await ledger.schedules.backfill('interval', {
    from: '2027-01-04T09:00Z',
    to: '2027-01-04T11:00Z',
  });
  await almostQuiet(world);
  return world;
}

test('indexing goes in bounded steps that any process can take up, and changes no answer', async () => {
  const world = await loadLargeLedger();
  const indexed = () => world.raw.zcard(`${world.keys.base}runs:open:label:4:size:bulk`);
  const before = await readAll(world);
  expect(await indexed()).toBe(0);

  for (let state, count = 0; state !== 'done';) {
    const store = await openStore(world);
    state = await upgrade(store);
    await store.close();
    const step = (await indexed()) - count;
    count += step;
    expect(step).toBeLessThan(BULK / 2);
    expect(state === 'indexing' || count === BULK).toBe(true);
    expect(await formatOf(world)).toBe(2);
    expect(JSON.stringify(await readAll(world))).toBe(JSON.stringify(before));
  }
  await expectExactIndexes(world);
});

test('runs may open, start, end and leave history between the steps', async () => {
  const world = await loadLargeLedger();
  const { ledger, store } = world;
  const turn = (queue, fields) =>
    finishAndFetch(store.home, worker, {
      queue,
      token: store.home.newRunId(),
      reports: [],
      slots: 0,
      ...fields,
    });

  let steps = 0;
  for (; (await upgrade(store)) === 'indexing'; steps++) {
    await ledger.enqueue('bulk', steps, { labels: { batch: '7' }, delay: '1d' });
    await ledger.schedules.trigger('tenant:1/hourly');
    const query = { labels: { batch: '7' }, state: 'scheduled', limit: 3 };
    for (const { id } of await ledger.runs.list(query)) await ledger.runs.cancel(id);
    for (const queue of worker.queues) {
      const { grants } = await turn(queue, { slots: queue === 'bulk' ? 25 : 2 });
      // The first stays running, and the second fails.
      const reports = grants.slice(1).map(({ task, token }, index) => ({
        task,
        token,
        ...(index === 0 && { cause: 'Error', action: 'FailJob' }),
      }));
      await turn(queue, { reports });
    }
    await searchAll(world);
  }
  expect(steps).toBeGreaterThan(1);
  await searchAll(world);
  await expectExactIndexes(world);
});
