import { cpSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { single } from '../support/topologies.js';
import { createWorld } from '../support/world.js';

// Outside the promise. This holds docs/reference/guarantees.md to what then happens.
test('when Redis goes back in time, ticks run again under the same ids, and enqueues are lost', async () => {
  const {
    url,
    servers: [server],
  } = await single();
  const world = await createWorld({ redis: url });
  const tick = { cron: '* * * * * *', job: 'work' };
  await world.ledger.schedules.apply({ all: { ...tick, catchUp: 'all' }, latest: tick });
  await world.ledger.startProducer();
  await world.startWorker();
  const ids = (schedule) =>
    world.calls
      .filter((run) => run.schedule === schedule)
      .map(({ idempotencyKey }) => idempotencyKey);
  const repeats = (schedule) => ids(schedule).length - new Set(ids(schedule)).size;

  // The whole folder: the append-only file is one file up to Redis 6.2, and a folder of them since.
  const [files, copy] = [server.folder, scratchFolder()];
  await server.kill();
  cpSync(files, copy, { recursive: true });
  await server.start();
  await expect.poll(() => ids('all').length).toBeGreaterThanOrEqual(5);
  const { id } = await world.ledger.enqueue('work', null, { delay: '1h' });
  await server.kill();
  const forgotten = ids('all').length;
  rmSync(files, { recursive: true });
  cpSync(copy, files, { recursive: true });
  await server.start();

  await expect.poll(() => new Set(ids('all')).size).toBeGreaterThan(forgotten + 1);
  process.stdout.write(
    `${forgotten} ticks forgotten: "all" repeated ${repeats('all')}, "latest" ${repeats('latest')}\n`,
  );
  expect(repeats('all')).toBeGreaterThanOrEqual(forgotten - 1);
  expect(repeats('latest')).toBeLessThanOrEqual(2);
  expect(await world.ledger.runs.get(id)).toBeNull();
});
