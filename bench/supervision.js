// How promptly runs are stopped, moved and started, and what isolation and output cost.
// Everything is on one host, so the ledger's times and Date.now() are the same clock.
import { execFileSync, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { startScratchRedis } from '#redis';
import { percentile, until, withLedger } from './harness.js';

const RUNS = 100;
const DEADLINE_MS = 400;
const SIGNALLED = `process.on('SIGTERM', () => { console.log('signalled', Date.now()); process.exit(); }); setInterval(() => {}, 1e3)`;

const { redis, stop } = await startScratchRedis();
let ledgers = 0;
const measure = (how) => withLedger(redis, `bench${ledgers++}`, how);
const report = (what, figure) => console.log(`${what.padEnd(62)}${figure}`);
const spread = (values) =>
  `p50 ${percentile(values, 0.5)} ms, p99 ${percentile(values, 0.99)} ms, max ${Math.max(...values)} ms`;

const ended = (ledger, id) =>
  until(async () => {
    const run = await ledger.runs.get(id);
    return run.finishedAt && run;
  });

async function timeOf(ledger, id, word) {
  for await (const { text } of ledger.runs.logs(id, { follow: true })) {
    if (text.startsWith(word)) return Number(text.split(' ')[1]);
  }
  throw new Error(`${id} never said "${word}"`);
}

async function signalLateness(kind, work) {
  await measure(async (ledger, startWorker) => {
    startWorker();
    const options = { activeDeadlineSeconds: DEADLINE_MS / 1000 };
    await ledger.schedules.apply({ a: { cron: '@yearly', ...work, ...options } });
    const lateness = [];
    for (let count = 0; count < RUNS; count++) {
      const { id } = await ledger.schedules.trigger('a');
      const { startedAt } = await ended(ledger, id);
      lateness.push((await timeOf(ledger, id, 'signalled')) - Date.parse(startedAt) - DEADLINE_MS);
    }
    report(`Deadline to signal, ${kind}`, spread(lateness));
  });
}

async function compareIsolation(what, ledger) {
  const eachMs = async (isolation) => {
    const { id } = await ledger.enqueue('noop', null, { isolation, completions: RUNS });
    const { startedAt, finishedAt } = await until(
      async () => (await sleep(500), ended(ledger, id)),
    );
    return (Date.parse(finishedAt) - Date.parse(startedAt)) / RUNS;
  };
  const rounds = { inline: [], process: [] };
  for (let round = 0; round < 6; round++) {
    for (const [isolation, times] of Object.entries(rounds)) times.push(await eachMs(isolation));
  }
  const [inline, isolated] = Object.values(rounds).map((times) => percentile(times.slice(1), 0.5));
  const ratio = `${(isolated / inline).toFixed(2)}×`;
  report(
    `${what}, inline and then isolated and warm`,
    `${inline.toFixed(2)} ms, ${isolated.toFixed(2)} ms (${ratio})`,
  );
}

async function isolationCost(ledger, startWorker) {
  startWorker();
  await compareIsolation('A no-op attempt', ledger);
}

async function nestIsolationCost() {
  const env = { ...process.env, REDIS_URL: redis, PREFIX: 'nest' };
  const app = spawn(process.execPath, ['bench/nest-worker.js'], { env, stdio: 'ignore' });
  try {
    await withLedger(redis, env.PREFIX, (ledger) => compareIsolation('A NestJS attempt', ledger));
  } finally {
    app.kill('SIGKILL');
  }
}

async function cancellation(ledger, startWorker) {
  startWorker();
  const delays = [];
  for (let count = 0; count < 20; count++) {
    const { id } = await ledger.enqueue('wait');
    await until(async () => (await ledger.runs.get(id)).startedAt);
    await sleep(count * 20);
    const cancelledAt = Date.now();
    await ledger.runs.cancel(id);
    delays.push((await timeOf(ledger, id, 'signalled')) - cancelledAt);
  }
  report('Cancel to signal', spread(delays));
}

async function lateHandler(ledger) {
  for (let count = 0; count < 8; count++) await ledger.startWorker();
  const delays = [];
  for (let count = 0; count < 20; count++) {
    const { id } = await ledger.enqueue('late');
    await until(async () => (await ledger.runs.get(id)).reason);
    const appearedAt = Date.now();
    const worker = await ledger.startWorker({ handlers: { late: () => {} } });
    delays.push(Date.parse((await ended(ledger, id)).startedAt) - appearedAt);
    await worker.stop();
  }
  report('A handler appearing to its run starting, beside 8 without it', spread(delays));
}

async function lostWorker(ledger, startWorker) {
  const victim = startWorker();
  const { id } = await ledger.enqueue('wait', null, { backoff: { seconds: 0 } });
  await until(async () => (await ledger.runs.get(id)).startedAt);
  startWorker();
  victim.kill('SIGKILL');
  const killedAt = Date.now();
  const retry = await until(async () => (await ledger.runs.get(id)).attemptHistory[1], 100);
  report(
    'SIGKILL of a worker to the retry elsewhere',
    `${Date.parse(retry.startedAt) - killedAt} ms`,
  );
}

async function flood(ledger, startWorker) {
  const { pid } = startWorker();
  const client = new Redis(redis);
  const workerMib = () => Math.round(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)]) / 1024);
  const redisKib = async () => /used_memory:(\d+)/.exec(await client.info('memory'))[1] / 1024;
  for (const bytes of [1e3, 1e9, 1e10]) {
    const [name, before] = [`print-${bytes}`, await redisKib()];
    await ledger.schedules.apply(
      {},
      { jobs: { [name]: { command: `yes a line of output | head -c ${bytes}` } } },
    );
    let peak = 0;
    await until(
      async () => (
        (peak = Math.max(peak, workerMib())),
        (await ledger.schedules.get(name)).oneOff.state
      ),
      100,
    );
    const growth = Math.round((await redisKib()) - before);
    report(
      `A command printing ${bytes.toLocaleString('en')} bytes`,
      `worker peaks at ${peak} MiB, Redis +${growth} KiB`,
    );
  }
  client.disconnect();
}

await signalLateness('inline handler', { job: 'wait', isolation: 'inline' });
await signalLateness('isolated handler', { job: 'wait', isolation: 'process' });
await signalLateness('command', { command: [process.execPath, '-e', SIGNALLED] });
await measure(isolationCost);
await nestIsolationCost();
for (const how of [cancellation, lateHandler, lostWorker, flood]) await measure(how);
await stop();
