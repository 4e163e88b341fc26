import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.js';

test('a limit of 2 admits 2 across worker processes, and one that is killed leaks no slot', async () => {
  const { world, journal, file, startWorker } = await cluster();
  const { ledger } = world;
  const flags = ['--concurrency', '2', '--lease-seconds', '3'];
  const workers = await Promise.all([1, 2, 3].map(() => startWorker(...flags)));
  const add = async (count, item) =>
    (await ledger.enqueueMany(Array.from({ length: count }, () => item))).map(({ id }) => id);

  await ledger.queues.limits('default', { perGroup: { concurrency: 2 } });
  const held = await add(8, { job: 'hold', group: 'a', backoffLimit: 0 });
  const starts = () => journal().filter(({ id }) => held.includes(id));

  /** Other work passes through the free slots first, so the group has had its turns at them. */
  async function expectStarts(count) {
    await expect.poll(() => starts().length).toBeGreaterThanOrEqual(count);
    await Promise.all((await add(20, { job: 'note' })).map((id) => ledger.runs.result(id)));
    expect(starts()).toHaveLength(count);
  }
  await expectStarts(2);

  const victim = workers.find(({ pid }) => pid === starts()[0].pid);
  const lost = starts().filter(({ pid }) => pid === victim.pid);
  await victim.stop('SIGKILL');
  for (const { id } of lost)
    await world.reaches(id, { state: 'failed', attemptHistory: [{ cause: 'WorkerLost' }] });
  await expectStarts(2 + lost.length);

  writeFileSync(file('release'), '');
  await expect.poll(() => ledger.groups.list('default')).toEqual([]);
  expect(starts()).toHaveLength(8);
});
