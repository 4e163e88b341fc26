import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'cronledger';
import { SILENT } from '#core';

export const HANDLERS = 'bench/handlers.js';

/** Gives `measure` an empty ledger, and the means to start worker processes on it. */
export async function withLedger(redis, prefix, measure) {
  const ledger = await connect({
    redis,
    prefix,
    logger: SILENT,
  });
  const workers = [];
  const startWorker = () => {
    const flags = [
      '--redis',
      redis,
      '--prefix',
      prefix,
      '--handlers',
      HANDLERS,
      '--allow-commands',
    ];
    const worker = spawn(process.execPath, ['dist/apps/worker/src/main.js', ...flags], {
      stdio: 'ignore',
    });
    workers.push(worker);
    return worker;
  };
  try {
    return await measure(ledger, startWorker);
  } finally {
    for (const worker of workers) worker.kill('SIGKILL');
    await ledger.close();
  }
}

export async function until(read, everyMs = 10) {
  for (;;) {
    const value = await read();
    if (value) return value;
    await sleep(everyMs);
  }
}

export function percentile(values, part) {
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * part) - 1];
}

export const range = (count) => Array.from({ length: count }, (_, n) => n);

/** Does `count` things, with `lanes` of them under way at once. */
export async function inLanes(count, lanes, act) {
  let next = 0;
  await Promise.all(
    range(lanes).map(async () => {
      while (next < count) await act(next++);
    }),
  );
}

export async function timed(act) {
  const start = performance.now();
  await act();
  return performance.now() - start;
}
