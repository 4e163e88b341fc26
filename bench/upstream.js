// How soon a tick starts after its upstream has succeeded: node bench/upstream.js [SECONDS].
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'cronledger';
import { SILENT } from '#core';
import { startScratchRedis } from '#redis';
import { percentile } from './harness.js';
import { judge, show } from './report.js';

const UPSTREAM_MS = 200;

/**
 * Each second, a lone tick starts, and so does an upstream, whose dependent starts a little later.
 * Resolves to how late the first was, and how long the last took from the upstream's return.
 */
export async function wakeUpLatency(redis, { partitions, seconds }) {
  const prefix = `upstream-${partitions}`;
  const ledger = await connect({ redis, prefix, partitions, logger: SILENT });
  const [lone, woken] = [[], []];
  const handlers = {
    lone: ({ scheduledAt }) => void lone.push(Date.now() - scheduledAt),
    extract: () => sleep(UPSTREAM_MS).then(() => performance.now()),
    report: ({ upstream }) => void woken.push(performance.now() - upstream.extract.result),
  };
  const cron = '* * * * * *';
  try {
    await ledger.startWorker({ handlers });
    await ledger.startProducer();
    // Alone, for nothing to make it later.
    await ledger.schedules.apply({ lone: { cron, job: 'lone' } });
    while (lone.length <= seconds) await sleep(100);
    const pair = {
      extract: { cron, job: 'extract' },
      report: { cron, job: 'report', after: 'extract' },
    };
    await ledger.schedules.apply(pair, { prune: true });
    while (woken.length <= seconds) await sleep(100);
    // The first of each has waited for scripts to be loaded.
    return { lone: lone.slice(1), woken: woken.slice(1) };
  } finally {
    await ledger.close();
  }
}

const server = await startScratchRedis();
try {
  for (const partitions of [1, 3]) {
    const seconds = Number(process.argv[2] ?? 100);
    const { lone, woken } = await wakeUpLatency(server.redis, { partitions, seconds });
    console.log(`${partitions === 1 ? 'one partition' : `${partitions} partitions`}`);
    show("a lone tick's lateness, p99 in ms", percentile(lone, 0.99));
    show("from an upstream's success to the handler, median in ms", percentile(woken, 0.5));
    judge('and its p99', percentile(woken, 0.99), 'at most', 2 * percentile(lone, 0.99) + 50);
  }
} finally {
  await server.stop();
}
