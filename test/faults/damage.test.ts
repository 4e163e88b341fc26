// Outside the promise about each run, which needs Redis to keep its writes. What must hold is that
// nothing stops, and that from a repair on every tick has its one outcome again.
import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { keysOf } from '#redis';
import { single } from '../support/topologies.js';
import { startRig } from './rig.js';

const timeout = 240_000;

/** Resolves when several more attempts have ended. */
function workGoesOn(rig) {
  const ended = () => rig.journal().match(/^end /gm)?.length ?? 0;
  const before = ended();
  return expect.poll(ended).toBeGreaterThan(before + 5);
}

async function expectMended(rig) {
  const damage = async (options) =>
    (await rig.ledger.doctor(options)).filter(({ check }) => check === 'damage');
  await damage({ repair: true });
  await rig.startAfresh();
  await workGoesOn(rig);
  await expect.poll(async () => (await rig.verify()).succeeded, { timeout }).toBeGreaterThan(10);
  expect(await damage()).toMatchObject([{ level: 'ok' }]);
}

/** Cuts the file inside the last script that opened runs: between their records and their index. */
function tear(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.aof'));
  const path = join(folder, files.sort().at(-1));
  const log = readFileSync(path, 'latin1');
  const { base } = keysOf('cronledger');
  const index = `${base}runs:open\r\n`;
  const indexing = `ZADD\r\n$${index.length - 2}\r\n${index}`;
  const indexAt = log.lastIndexOf(indexing);
  const begin = log.lastIndexOf('MULTI', indexAt);
  const recordsAt = log.indexOf(`${base}runs\r\n`, begin);
  expect(recordsAt).toBeGreaterThan(begin);
  expect(recordsAt).toBeLessThan(log.indexOf('EXEC\r\n', indexAt));
  // Scripts differ in which of the two they write first.
  truncateSync(path, Math.max(indexAt, recordsAt));
}

test('an append-only file that is cut inside a script', { timeout }, async () => {
  const topology = await single();
  const [server] = topology.servers;
  const rig = await startRig(topology);
  await workGoesOn(rig);
  await server.kill();
  tear(server.folder);

  // The first start drops the half script, but leaves it in the file for the second to replay.
  await server.start();
  await workGoesOn(rig);
  await server.kill();
  await server.start();
  await workGoesOn(rig);
  await expectMended(rig);
});

test('keys that are deleted, one after another', { timeout }, async () => {
  const topology = await single();
  const rig = await startRig(topology);
  const { base } = keysOf('cronledger');
  await workGoesOn(rig);
  for (const name of ['due', 'leases', 'timers', 'trails', 'runs:open', 'tickets', 'runs']) {
    await expect.poll(() => topology.servers[0].admin.del(base + name)).toBe(1);
    await workGoesOn(rig);
  }
  expect((await rig.ledger.overview()).damage.count).toBeGreaterThan(0);
  await topology.servers[0].admin.del(`${base}schedules`);
  await expectMended(rig);
});
