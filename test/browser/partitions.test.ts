import { expect, test } from 'vitest';
import { startCli, storeFlags } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';
import { browse } from './support/browser.js';

const HANDLERS = `export default {
  work({ log, payload }) {
    log('working for ' + payload);
    if (payload === 'tenant:3') throw new Error('no luck');
  },
};`;

test('a server shows the work of other processes, from every partition', async () => {
  const world = await createWorld({ partitions: 3 });
  const names = Array.from({ length: 8 }, (_, n) => `tenant:${n}`);
  const definitionOf = (name) => ({ every: '2s', job: 'work', payload: name, backoffLimit: 0 });
  await world.ledger.schedules.apply(
    Object.fromEntries(names.map((name) => [name, definitionOf(name)])),
  );
  expect(await world.raw.keys(`${world.prefix}:v1:*:names`)).toHaveLength(3);

  const cwd = scratchFolder({ 'handlers.mjs': HANDLERS });
  const start = (...args) => startCli([...args, ...storeFlags(world)], { cwd });
  const server = start('serve', '--port', '0');
  const producer = start('producer');
  const worker = start('worker', '--handlers', 'handlers.mjs');
  const { page, go, shows, act } = await browse(new URL((await server.logged('serving')).url));
  // The port answers before the API does.
  await expect.poll(async () => (await go('/#/workers')).status()).toBe(200);
  await shows(/1 worker.*work.*1 producer/s);

  await go('/#/schedules');
  await shows(new RegExp(names.join('.*'), 's'));
  await go('/#/runs?state=succeeded');
  for (const name of names.filter((one) => one !== 'tenant:3')) await shows(name);
  await go('/#/');
  await shows(/failing\s+tenant:3/);

  await producer.stop();
  await go('/#/schedules/tenant%3A5');
  await act('Trigger');
  await shows(/It ran and succeeded.*working for tenant:5/s);

  await go('/queues');
  await shows(/0\/default.*1\/default.*2\/default/s, 'main');
  await page.getByRole('link', { name: '2/default' }).first().click();
  await page
    .getByRole('link', { name: /tenant:\d-\d+/ })
    .first()
    .click();
  await page.waitForURL(/default\/tenant/);
  await shows(/tenant:\d-\d+/);

  await worker.stop();
  await go('/#/');
  await shows(/No producer is alive.*No worker is alive/s);
});
