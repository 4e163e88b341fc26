// The released build knows nothing of steps. This is what docs/guides/upgrading.md says of that.
import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { project } from '../support/journal.js';
import { startNode } from '../support/processes.js';
import { single } from '../support/topologies.js';
import { createWorld } from '../support/world.js';

/** A ledger in format 1, with an old worker that handles one job. */
async function besideOldWorker(job) {
  const { url: redis } = await single();
  const { file } = project({ 'old.js': `export default { ${job}: () => "old" };` });
  const main = join(inject('released'), 'dist/apps/worker/src/main.js');
  const prefix = 'beside';
  const flags = ['--handlers', file('old.js'), '--redis', redis, '--prefix', prefix];
  const startOld = async () => {
    const old = startNode([main, ...flags]);
    await old.logged('working');
    return old;
  };
  await (await startOld()).stop();
  return {
    world: await createWorld({ redis, prefix, startAt: new Date().toISOString() }),
    startOld,
  };
}

const stepKeys = async (world) =>
  (await world.storedKeys()).filter((key) => /^(steps|messages|children|parents|parked)/.test(key));

test('an old worker calls its own handler for a run that wakes, and a repair drops the steps that it leaves', async () => {
  const { world, startOld } = await besideOldWorker('work');
  const { ledger } = world;
  const worker = await world.startWorker({
    then: (run) => run.step('a', Date).then(() => run.receive('go')),
  });
  const { id } = await ledger.enqueue('work', null, { successfulJobsHistoryLimit: 0 });
  await world.reaches(id, { reason: 'WaitingForMessage' });
  await worker.stop();
  await startOld();
  const result = ledger.runs.result(id);
  await ledger.runs.send(id, 'go');
  expect(await result).toBe('old');
  await expect.poll(() => ledger.runs.get(id)).toBeNull();
  expect(await stepKeys(world)).toContain(`steps:${id}`);
  await ledger.doctor({ repair: true });
  expect(await stepKeys(world)).toEqual([]);
});

test('a parent finds out how a child has ended on an old worker', async () => {
  const { world, startOld } = await besideOldWorker('child');
  const { ledger } = world;
  await world.startWorker({
    then: (run) => run.children('all', [{ job: 'child' }]),
  });
  const old = await startOld();
  const { id } = await ledger.enqueue('work');
  await expect.poll(() => ledger.runs.list({ parent: id, state: 'succeeded' })).toHaveLength(1);
  await old.stop();
  world.travel(61_000);
  expect(await ledger.runs.result(id)).toMatchObject([{ state: 'succeeded', result: 'old' }]);
});
