import { expect, test, vi } from 'vitest';
import { cli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

test('an operator reads steps, sends a message, finds children and retries from scratch', async () => {
  const world = await createWorld();
  const command = (line) => cli([...line.split(' '), ...storeFlags(world)]);
  const says = async (line) => (await command(line)).stdout;
  const charge = vi.fn(() => 500);
  await world.startWorker({
    async then(run) {
      await run.step('charge', charge);
      const { data } = await run.receive('go');
      await run.children('all', [{ job: data }]);
    },
  });
  const { id } = await world.ledger.enqueue('work');
  await world.reaches(id, { reason: 'WaitingForMessage' });
  expect(await command(`send ${id} go --data crawl`)).toMatchObject({ status: 2 });
  const send = `send ${id} go --data "crawl" --key k --json`;
  expect([await says(send), await says(send)].map(JSON.parse)).toEqual([
    { sent: true },
    { sent: false },
  ]);
  await world.reaches(id, { reason: 'WaitingForChildren' });
  expect(await says(`steps ${id}`)).toMatch(/charge .* 500\n.*received go.*\n.*0 of 1 ended/);
  expect(await says(`runs --parent ${id}`)).toMatch(/^RUN.*\nrun_\w+ +crawl .*\n$/);
  expect(await command(`logs ${id}`)).toMatchObject({ stderr: '' });

  await world.ledger.runs.cancel(id);
  await command('retry --state cancelled --job work --from-scratch');
  await expect.poll(() => charge).toHaveBeenCalledTimes(2);
});
