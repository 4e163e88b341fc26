// Moves a slot between live masters, with the commands of `redis-cli --cluster reshard`.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';

const BATCH = 5;
const MIGRATE_TIMEOUT_MS = 60_000;

const cluster = ({ admin }, ...words) => admin.call('CLUSTER', ...words);

/** The slot of one of the stored keys, so a busy partition's is likelier than an idle one's. */
export async function slotInUse(servers, chance) {
  const keys = (await Promise.all(servers.map(({ admin }) => admin.keys('*')))).flat().sort();
  return cluster(servers[0], 'KEYSLOT', keys[Math.floor(chance * keys.length)]);
}

/** Like redis-cli, it wants every master to be well and of one mind. One may just have restarted. */
async function agreedOwner(servers, slot) {
  for (const server of servers)
    await expect.poll(() => cluster(server, 'INFO')).toContain('cluster_state:ok');
  const ownerFor = async (server) => {
    const ranges = await cluster(server, 'SLOTS');
    const [, , [, port]] = ranges.find(([first, last]) => first <= slot && slot <= last);
    return port;
  };
  let ports;
  await expect
    .poll(async () => (ports = [...new Set(await Promise.all(servers.map(ownerFor)))]))
    .toHaveLength(1);
  return servers.find(({ port }) => port === ports[0]);
}

/**
 * To the next master, with pauses that add up to about `ms`. It rejects with BUSYKEY, as redis-cli
 * gives up, if something has made a key on the target that the source still has.
 */
export async function moveSlot(servers, slot, ms) {
  const source = await agreedOwner(servers, slot);
  const target = servers[(servers.indexOf(source) + 1) % servers.length];
  const [sourceId, targetId] = [await cluster(source, 'MYID'), await cluster(target, 'MYID')];
  await cluster(target, 'SETSLOT', slot, 'IMPORTING', sourceId);
  await cluster(source, 'SETSLOT', slot, 'MIGRATING', targetId);

  const batches = Math.ceil((await cluster(source, 'COUNTKEYSINSLOT', slot)) / BATCH);
  const destination = ['127.0.0.1', target.port, '', 0, MIGRATE_TIMEOUT_MS];
  for (;;) {
    const keys = await cluster(source, 'GETKEYSINSLOT', slot, BATCH);
    if (keys.length === 0) break;
    await source.admin.call('MIGRATE', ...destination, 'KEYS', ...keys);
    await sleep(ms / Math.max(batches, 1));
  }

  // The target first, or the two would send clients to each other.
  for (const server of new Set([target, source, ...servers]))
    await cluster(server, 'SETSLOT', slot, 'NODE', targetId);
  expect((await agreedOwner(servers, slot)).port).toBe(target.port);
}
