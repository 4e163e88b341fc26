// What a large backlog costs: node bench/backlogs.js. Times are Redis's own, from its slow log.
import { Redis } from 'ioredis';
import { connect } from 'cronledger';
import { startScratchRedis } from '#redis';
import { range, timed, until } from './harness.js';
import { judge, show } from './report.js';

const MINUTE = 60_000;

/** Gives `measure` a ledger on a new Redis. */
async function withLedger(measure) {
  const { redis, stop } = await startScratchRedis();
  const raw = new Redis(redis);
  const ledger = await connect({ redis });
  /** The longest script that `action` causes, in milliseconds. */
  const longestStep = async (action) => {
    await raw.config('SET', 'slowlog-log-slower-than', 50);
    await raw.config('SET', 'slowlog-max-len', 100_000);
    await raw.slowlog('RESET');
    await action();
    const log = await raw.slowlog('GET', 100_000);
    return log.reduce((longest, [, , micros]) => Math.max(longest, micros), 0) / 1000;
  };
  try {
    return await measure({ ledger, longestStep });
  } finally {
    await ledger.close();
    raw.disconnect();
    await stop();
  }
}

const runsOf = (count, options = () => ({})) =>
  range(count).map((n) => ({ job: 'work', ...options(n) }));

async function drainMs(ledger, count) {
  let started = 0;
  return timed(async () => {
    await ledger.startWorker({ handlers: { work: () => void started++ } });
    await until(() => started === count, 5);
  });
}

const parked = 2000;
const ordinaryMs = await withLedger(async ({ ledger }) => {
  await ledger.enqueueMany(runsOf(parked));
  return drainMs(ledger, parked);
});
const parkedMs = await withLedger(async ({ ledger }) => {
  const last = (await ledger.enqueueMany(runsOf(parked))).at(-1);
  await ledger.startWorker({ handlers: { other() {} } });
  await until(async () => (await ledger.runs.get(last.id)).reason === 'HandlerNotFound', 20);
  return drainMs(ledger, parked);
});
judge(
  'rate of runs that waited for a handler, over others',
  ordinaryMs / parkedMs,
  'at least',
  0.5,
);

await withLedger(async ({ ledger, longestStep }) => {
  await ledger.schedules.apply({ bulk: { cron: '* * * * *', job: 'work' } });
  for (const part of range(4)) {
    const to = Date.now() - (1 + part * 10_000) * MINUTE;
    await ledger.schedules.backfill('bulk', {
      from: new Date(to - 9990 * MINUTE),
      to: new Date(to),
    });
  }
  const longestMs = await longestStep(() => ledger.schedules.remove('bulk'));
  judge('longest step of removing a schedule with 40,000 waiting, ms', longestMs, 'at most', 50);
});

await withLedger(async ({ ledger, longestStep }) => {
  const enqueueMs = await longestStep(() =>
    ledger.enqueueMany(runsOf(10_000, (n) => ({ delay: MINUTE + n }))),
  );
  show('enqueueMany of 10,000 with different delays, ms', enqueueMs);
  for (let count = 10_000; count < 200_000; count += 10_000)
    await ledger.enqueueMany(runsOf(10_000));
  for (const query of [{ state: 'running' }, { job: 'other' }])
    show(
      `listing ${JSON.stringify(query)} beside 200,000 waiting, ms`,
      await longestStep(() => ledger.runs.list(query)),
    );
});
