import { expect, test } from 'vitest';
import { fail } from '../support/handlers.js';
import { cli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

test("an operator finds, retries and cancels one tenant's runs", async () => {
  const world = await createWorld();
  const command = (line) => cli([...line.split(' '), ...storeFlags(world)]);
  const says = async (line) => (await command(line)).stdout;
  const worker = await world.startWorker({ then: fail });
  const [{ id }] = await world.ledger.enqueueMany(
    ['acme', 'zenith'].map((group) => ({ job: 'work', group, key: group, backoffLimit: 0 })),
  );
  await expect.poll(() => world.runs(undefined, 'failed')).toHaveLength(2);
  await worker.stop();

  const filters = '--group acme --queue default --error luck --since 2020-01-01';
  expect(await says(`retry ${filters} --dry-run`)).toBe(
    `would retry ${id}\n1 run would be retried, 0 left alone\n`,
  );
  const [retry] = JSON.parse(await says(`retry ${filters} --json`)).retried;
  expect(
    await Promise.all(
      [
        `runs ${filters}`,
        'runs --job work --key acme',
        `explain ${id}`,
        'cancel --group acme --dry-run',
      ].map(says),
    ),
  ).toEqual([
    expect.stringMatching(`^RUN .* GROUP .* RETRIED BY\n${id} +work +acme .* ${retry.id}\n$`),
    expect.stringMatching(`\n${id} .*\n$`),
    expect.stringMatching(`^work in the group acme,[^]*again as ${retry.id}, which is waiting`),
    '1 run would be cancelled\n',
  ]);

  const mistakes = ['cancel', `cancel ${retry.id} --dry-run`, 'runs --key acme'];
  expect(await Promise.all(mistakes.map(command))).toMatchObject(
    ['name one run', 'goes with filters', 'needs --job'].map((text) => ({
      status: 2,
      stderr: expect.stringContaining(text),
    })),
  );
  expect(await command('cancel --group acme')).toMatchObject({
    stdout: '1 run cancelled\n',
    stderr: '',
  });
});
