// Calls the scripts one at a time, to put a freeze or a crash exactly between two of them.
import { expect, test } from 'vitest';
import { HOUR } from '#core';
import { claim, finishAndFetch, heartbeat, produce, Store, sweep } from '#redis';
import { createWorld, tickId } from '../../../test/support/world.js';
import { planFor } from '../../engine/src/schedules/rule.js';

const hourly = { cron: '@hourly', job: 'work', backoff: { seconds: 0 } };
const id = tickId('a', '2025-01-01T01:00Z');
const task = `default:${id}`;
const worker = {
  id: 'w',
  leaseMs: 60_000,
  jobs: new Map([['work', {}]]),
  queues: ['default'],
  allowed: [],
};

const turn = (home, fields, as = worker) =>
  finishAndFetch(home, as, { queue: 'default', token: 'other', reports: [], slots: 0, ...fields });
const fetch = (home, token, as) => turn(home, { token, slots: 1 }, as);
const finish = (home, reports) => turn(home, { reports });

async function withTickDue() {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  await world.ledger.schedules.apply({ a: hourly });
  world.travel(HOUR);
  const { home } = await world.open((options) => Store.open(options));
  /** Claims and plans; the function that it returns writes the plans. */
  const prepare = async (producer) => {
    const { work } = await claim(home, { producer, leaseMs: 60_000, limit: 10 });
    const { token, schedules, now } = work;
    const plans = schedules.map((one) => ({
      ...planFor(one, now, now),
      name: one.name,
      revision: one.revision,
    }));
    return () => produce(home, token, plans);
  };
  return { world, home, prepare, expireLease: () => world.raw.del(`${world.keys.base}producer`) };
}

test('a producer frozen past its lease cannot write, even once it holds a new one', async () => {
  const { world, home, prepare, expireLease } = await withTickDue();
  const stale = await prepare('first');
  const standby = await claim(home, { producer: 'second', leaseMs: 1000, limit: 10 });
  expect(standby.work).toBeUndefined();
  await expireLease();
  const fresh = await prepare('first');

  expect(await stale()).toBe(false);
  expect(await world.runs()).toEqual([]);
  expect(await fresh()).toBe(true);
  expect(await world.runs()).toMatchObject([{ id }]);
});

test('a plan written twice, or after an edit, changes nothing', async () => {
  const { world, home, prepare } = await withTickDue();
  const write = await prepare('first');
  await world.ledger.schedules.apply({ a: { ...hourly, payload: 'new' } });
  await fetch(home, 't');
  await finish(home, [{ task, token: 't' }]);
  await world.raw.hdel(`${world.keys.base}runs`, id);

  await write();
  await write();
  expect(await world.ledger.runs.get(id)).toBeNull();
});

test('a producer that dies right after writing its plan loses nothing', async () => {
  const { world, prepare } = await withTickDue();
  const write = await prepare('first');
  await write();
  expect(await world.queue().count()).toBe(1);

  await world.startWorker();
  await world.reaches(id, { state: 'succeeded', attempts: 1 });
});

test('an admission whose reply was lost is granted again, and to nobody else', async () => {
  const { home, prepare } = await withTickDue();
  await (
    await prepare('first')
  )();
  expect([
    await fetch(home, 'mine'),
    await turn(home, { token: 'mine', recovering: true }),
    await fetch(home, 'theirs'),
    await turn(home, { token: 'theirs', recovering: true }),
  ]).toMatchObject([
    { grants: [{ id, attempt: 1 }] },
    { grants: [{ id, attempt: 1 }] },
    { grants: [] },
    { grants: [] },
  ]);
});

test('a worker that has lost its lease is told so, and cannot write its result', async () => {
  const { world, home, prepare } = await withTickDue();
  await (
    await prepare('first')
  )();
  const [stale, fresh] = ['stale', 'fresh'].map((token) => ({ task, token }));
  await fetch(home, 'stale');
  world.travel(worker.leaseMs);
  await sweep(home);
  await fetch(home, 'fresh');

  expect(await heartbeat(home, worker, [stale, fresh])).toMatchObject({
    statuses: ['WorkerLost', 'held'],
  });
  await finish(home, [{ ...stale, result: '"stale"' }]);
  await finish(home, [{ ...fresh, result: '"fresh"' }]);
  expect(await world.ledger.runs.get(id)).toMatchObject({
    result: 'fresh',
    attemptHistory: [{ cause: 'WorkerLost' }, { cause: null }],
  });
});

test('a worker killed while handing a run back costs it no failure', async () => {
  const { world, home, prepare } = await withTickDue();
  await (
    await prepare('first')
  )();
  await fetch(home, 't');
  await heartbeat(home, worker, [{ task, token: 't', stopping: 'Shutdown' }]);
  world.travel(worker.leaseMs);
  await sweep(home);
  await world.reaches(id, {
    state: 'waiting',
    reason: null,
    attemptHistory: [{ cause: 'Shutdown' }],
  });
});

test('a parked run that is woken after the clock was set back does not start early', async () => {
  const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
  const { home } = await world.open((options) => Store.open(options));
  const { id } = await world.ledger.enqueue('work');
  await fetch(home, 't', { ...worker, jobs: new Map() });
  await world.reaches(id, { reason: 'HandlerNotFound' });
  world.travel(-60_000);
  expect(await heartbeat(home, worker, [], { idleQueues: ['default'] })).toMatchObject({
    readyIn: [0],
  });
  expect(await fetch(home, 't')).toMatchObject({ grants: [] });
});

test('a forward step of the clock does not age a lease, however many processes report it', async () => {
  const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
  const { home } = await world.open((options) => Store.open(options));
  const { id } = await world.ledger.enqueue('work');
  await fetch(home, 't');
  const expectedAt = world.now();
  world.travel(HOUR);
  await Promise.all([sweep(home, expectedAt), sweep(home, expectedAt)]);
  expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'running' });

  world.travel(worker.leaseMs);
  await sweep(home);
  expect(await world.ledger.runs.get(id)).toMatchObject({
    attemptHistory: [{ cause: 'WorkerLost' }],
  });
});
