import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/scratch.js';
import { sentinel, single, threeMasters } from '../support/topologies.js';
import {
  FAILOVER,
  fakedForRedis,
  OF_CONNECTIONS,
  OF_OPERATORS,
  OF_PROCESSES,
  OF_SERVERS,
  RESHARDING,
  setClock,
} from './faults.js';
import { GROUPS } from './group-workload.js';
import { SEED, startRig } from './rig.js';

const FAULTS = Number(process.env.FAULTS ?? 1000);
const timeout = 240_000 + FAULTS * 1000;

async function withstand(rig, faults, share) {
  const verifyPipeline = await rig.startPipeline();
  const tally = await rig.inject(
    { ...OF_PROCESSES, ...OF_OPERATORS, ...faults },
    Math.ceil(FAULTS * share),
  );
  const steps = await rig.verifySteps();
  const counts = await rig.verify();
  const groups = await rig.verifyGroups();
  const upstreams = await verifyPipeline();
  const report = [tally, counts, groups, steps, upstreams]
    .map((part) => JSON.stringify(part))
    .join('\n  ');
  process.stdout.write(`seed ${SEED}: ${report}\n`);
  expect(counts.succeeded).toBeGreaterThan(FAULTS * share);
  expect(steps.children).toBeGreaterThan(0);
  for (const name of Object.keys(GROUPS))
    expect(groups[name].attempts).toBeGreaterThan(groups[name].runs);
}

test('one Redis, behind proxies', { timeout }, async () => {
  await withstand(
    await startRig(await single(), { proxied: true }),
    { ...OF_CONNECTIONS, ...OF_SERVERS },
    0.8,
  );
});

test('a primary and a replica, behind a sentinel', { timeout }, async () => {
  const topology = await sentinel();
  const rig = await startRig(topology);
  await rig.inject(FAILOVER, 1);
  await withstand(rig, FAILOVER, 0.1);
});

test('six partitions on three masters', { timeout }, async () => {
  const rig = await startRig(await threeMasters(), { partitions: 6 });
  // A short run might draw none, and one move alone can miss every write.
  await expect.poll(rig.journal).toContain('end ');
  await rig.inject(RESHARDING, 3);
  await withstand(rig, { ...OF_SERVERS, ...RESHARDING }, 0.1);
});

test("Redis's clock steps back 2 s, and forward an hour", { timeout }, async () => {
  const file = join(scratchFolder(), 'offset');
  setClock(file, 0);
  const rig = await startRig(await single(fakedForRedis(file)));
  // Or it would, rightly, run a thousand of the hour's ticks.
  await rig.ledger.schedules.pause('catchUpAll');
  await rig.ledger.schedules.pause('edited');
  for (const seconds of [-2, 3600]) {
    await sleep(3000);
    setClock(file, seconds);
  }
  const before = rig.journal().match(/^start latest/gm).length;
  const { skipped } = await rig.verify();
  expect(skipped).toBeGreaterThan(3500 * 9);
  expect(rig.journal().match(/^start latest/gm).length - before).toBeLessThan(100);
});
