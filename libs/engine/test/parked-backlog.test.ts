import { expect, test } from 'vitest';
import { gate } from '../../../test/support/handlers.js';
import { interceptScripts } from '../../../test/support/script-calls.js';
import { createWorld } from '../../../test/support/world.js';

const RUNS = 300;

async function withBacklog(options) {
  const world = await createWorld();
  await world.ledger.enqueueMany(Array.from({ length: RUNS }, () => ({ job: 'work', ...options })));
  return world;
}

/**
 * Counts the calls in which a new worker does all the runs. Its sweeps and later heartbeats are held
 * back meanwhile, as a backlog that needed them would drain at the pace of their timers.
 */
async function callsToDrain(world) {
  const { opened, open } = gate();
  const queue = world.queue();
  let [calls, heartbeats] = [0, 0];
  const spy = interceptScripts((name, send) => {
    if (name === 'sweep' || (name === 'heartbeat' && heartbeats++ > 0)) return opened.then(send);
    calls++;
    return send();
  });
  try {
    const worker = await world.startWorker({ concurrency: 10, leaseSeconds: 600 });
    await expect.poll(() => queue.getCompletedCount()).toBe(RUNS);
    const counted = calls;
    open();
    await worker.stop();
    return counted;
  } finally {
    open();
    spy.mockRestore();
  }
}

test.each([
  ['no priority', {}],
  ['a priority', { priority: 5 }],
])('runs with %s that waited for their handler drain like any others', async (_, options) => {
  const ordinary = await callsToDrain(await withBacklog(options));

  const world = await withBacklog(options);
  const unfit = await world.startWorker({ handlers: { other() {} } });
  await expect
    .poll(async () => (await world.runs()).filter(({ reason }) => reason === 'HandlerNotFound'))
    .toHaveLength(RUNS);
  await unfit.stop();

  expect(await callsToDrain(world)).toBeLessThanOrEqual(2 * ordinary);
  expect(new Set(world.calls.map(({ id }) => id)).size).toBe(RUNS);
  expect(world.calls).toHaveLength(RUNS);
});
