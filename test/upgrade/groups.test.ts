// The released build knows nothing of groups. This is what docs/guides/upgrading.md says of that.
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { connect } from '#engine';
import { project } from '../support/journal.js';
import { startNode } from '../support/processes.js';
import { single } from '../support/topologies.js';

async function besideOldWorker() {
  const { url: redis } = await single();
  const { file } = project({ 'old.js': 'export default { work: () => "old" };' });
  const startOld = (app, ...args) =>
    startNode([
      join(inject('released'), `dist/apps/${app}/src/main.js`),
      ...args,
      '--redis',
      redis,
    ]);
  await startOld('worker', '--handlers', file('old.js')).logged('working');
  const ledger = await connect({ redis });
  onTestFinished(() => ledger.close());
  return { ledger, startOld };
}

test("an old worker ignores a group's pause, and a repair drops the entry that it leaves", async () => {
  const { ledger } = await besideOldWorker();
  await ledger.groups.pause('default', 'a');
  const { id } = await ledger.enqueue('work', null, { group: 'a' });
  expect(await ledger.runs.result(id)).toBe('old');
  expect(await ledger.groups.get('default', 'a')).toMatchObject({ waiting: 1 });

  await ledger.doctor({ repair: true });
  expect(await ledger.groups.get('default', 'a')).toMatchObject({ waiting: 0, paused: true });
  expect(await ledger.runs.get(id)).toMatchObject({ state: 'succeeded', group: 'a', attempts: 1 });
});

test("an old producer leaves a schedule's group off its runs", async () => {
  const { ledger, startOld } = await besideOldWorker();
  await ledger.schedules.apply({ a: { every: '1s', job: 'work', group: 'a' } });
  startOld('producer');
  await expect
    .poll(async () => (await ledger.runs.list({ state: 'succeeded' }))[0])
    .toMatchObject({ schedule: 'a', group: null });
});
