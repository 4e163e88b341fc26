import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SILENT } from '#core';
import { connect } from '#engine';
import { parseAddress } from '../../libs/redis/src/address.js';
import { createClient } from '../../libs/redis/src/clients.js';
import { mainOf, startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { threeMasters } from '../support/topologies.js';
import { moveSlot, slotInUse } from './reshard.js';
import { HANDLERS, PATIENT } from './workload.js';

// One more than the masters, so that the slot also comes back to where it has been.
const MOVES = 4;
const GAP_MS = 25;
const timeout = 120_000;

test("the ledger's slot moves under load, and no caller or run notices", { timeout }, async () => {
  const { url, servers } = await threeMasters();
  const ledger = await connect({ redis: url, logger: SILENT });
  onTestFinished(() => ledger.close());
  const cwd = scratchFolder({ 'handlers.mjs': HANDLERS, journal: '' });
  const flags = ['--handlers', 'handlers.mjs', '--concurrency', '50', '--redis', url];
  const worker = startNode([mainOf('worker'), ...flags], { cwd });
  await worker.logged('working');

  // Each is called once: trying again is the ledger's job.
  const [calls, acknowledged, refusals] = [[], [], new Set()];
  const enqueue = (n) =>
    ledger.enqueue('note', { n }, { ...PATIENT, key: n % 2 ? `key${n}` : undefined }).then(
      ({ id }) => acknowledged.push(id),
      ({ message }) => refusals.add(message),
    );
  const steady = setInterval(() => calls.push(enqueue(calls.length)), GAP_MS);
  try {
    for (let move = 0; move < MOVES; move++) {
      await sleep(1000);
      await moveSlot(servers, await slotInUse(servers, 0), 500);
    }
    await sleep(1000);
  } finally {
    clearInterval(steady);
    await Promise.all(calls);
  }
  expect.soft([...refusals]).toEqual([]);

  const list = () => ledger.runs.list({ limit: 10_000 });
  await expect
    .poll(async () => (await list()).filter(({ state }) => state !== 'succeeded'), {
      interval: 500,
    })
    .toEqual([]);
  expect((await worker.stop()).status).toBe(0);
  const done = readFileSync(join(cwd, 'journal'), 'utf8').match(/(?<=^end )\S+/gm);
  expect((await list()).map(({ id }) => id).sort()).toEqual(acknowledged.sort());
  expect(done.sort()).toEqual(acknowledged);
});

test.each([
  ['a client', (client) => client],
  ['a duplicate, as BullMQ blocks on', (client) => client.duplicate()],
])(
  'a redirection to a primary that does not answer fails its call, and not the process: %s',
  async (_, choose) => {
    const { url, servers } = await threeMasters();
    const client = choose(createClient(parseAddress(url), 'failFast')).on('error', () => {});
    onTestFinished(() => client.disconnect());
    await client.connect();
    const slot = await client.cluster('KEYSLOT', 'absent');
    const source = servers.find(({ port }) => client.slots[slot][0].endsWith(`:${port}`));
    const target = servers.find((server) => server !== source);
    await Promise.all(client.nodes('master').map((node) => node.ping()));
    await target.admin.cluster('SETSLOT', slot, 'IMPORTING', await source.admin.cluster('MYID'));
    await source.admin.cluster('SETSLOT', slot, 'MIGRATING', await target.admin.cluster('MYID'));

    const unhandled = vi.fn();
    process.on('unhandledRejection', unhandled);
    onTestFinished(() => process.off('unhandledRejection', unhandled));
    await target.admin.client('PAUSE', 5000, 'ALL');
    await expect(client.get('absent')).rejects.toThrow();
    await target.admin.ping();
    expect(unhandled).not.toHaveBeenCalled();
  },
);
