import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { causes } from '../support/handlers.js';
import { startRig } from './rig.js';
import { repeated, verify } from './verify.js';

const timeout = 180_000;

/** Starts one build beside the other, and stops that while it has a long attempt to drain. */
async function rollOver(rig, leaving, from, to) {
  const long = await rig.hold(from);
  const coming = await rig.deploy(to);
  await rig.worksWith(from, to);
  await Promise.all([leaving.stop(), sleep(1500).then(long.release)]);
  await rig.worksWith(to);
  expect(await rig.format()).toBe('1');
  return coming;
}

test('a rolling upgrade, and the way back, lose and repeat nothing', { timeout }, async () => {
  const rig = await startRig();
  const released = await rig.deploy('old');
  await rig.worksWith('old');
  const upgraded = await rollOver(rig, released, 'old', 'new');
  const restored = await rollOver(rig, upgraded, 'new', 'old');

  await verify(rig, restored, 'old');
  expect(repeated(rig.journal())).toEqual([]);
  // A stalled job would leave BullMQ's active list, and no longer count against a global limit.
  expect(await rig.stalled()).toEqual([]);
});

test('the new build takes up what a killed one left', { timeout }, async () => {
  // With partitions to deal out, the producers of both builds are at work together.
  const rig = await startRig({ partitions: 2, leaseSeconds: 4 });
  const released = await rig.deploy('old');
  const long = await rig.hold('old');
  const upgraded = await rig.deploy('new');
  await rig.worksWith('old', 'new');
  await released.kill();
  await rig.worksWith('new');
  // It has gone on enqueueing, with no worker or producer of its own build.
  await released.stopClient();

  const runs = await verify(rig, upgraded, 'new');
  expect(causes(runs.get(long.id))).toEqual(['WorkerLost', null]);
  for (const { id, attempt, build } of repeated(rig.journal()))
    expect([id, build, causes(runs.get(id))[attempt - 1]]).toEqual([id, 'old', 'WorkerLost']);
});
