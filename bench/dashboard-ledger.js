import { range, until } from './harness.js';

const BATCH = 2000;

/**
 * Gives a ledger 100,000 schedules and 200,000 waiting runs, and resolves to the id of a parent.
 * What a filter looks for is made first, so that the backlog comes before it in every list.
 */
export async function fill(ledger) {
  // No tick falls due meanwhile.
  const cron = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  const schedules = range(100_000).map((n) => [
    `tenant:${n}/daily`,
    {
      cron,
      job: 'report',
      labels: { tier: String(n % 3) },
      ...(n % 100 === 99 && { after: ['tenant:0/daily'] }),
    },
  ]);
  await ledger.schedules.apply(Object.fromEntries(schedules));

  const enqueue = (count, runOf) => ledger.enqueueMany(range(count).map(runOf));
  const worker = await ledger.startWorker({
    queues: ['default'],
    handlers: {
      report() {},
      sync: ({ payload }) => payload % 10 || Promise.reject(new Error(`no luck with ${payload}`)),
      split: (run) =>
        run.children(
          'parts',
          range(100).map(() => ({ job: 'part', queue: 'parts' })),
        ),
    },
  });
  await enqueue(200, (n) => ({ job: 'sync', payload: n, backoffLimit: 0 }));
  for (const n of range(50)) await ledger.schedules.trigger(`tenant:${n}/daily`);
  const { id } = await ledger.enqueue('split');
  await until(async () => (await ledger.runs.get(id)).reason === 'WaitingForChildren');
  await worker.stop();

  await ledger.queues.limits('default', { perGroup: { concurrency: 2 } });
  await enqueue(100, () => ({ job: 'mail', queue: 'mail' }));
  await enqueue(100, () => ({ job: 'sync', group: 'small' }));
  for (let batch = 0; batch < 10; batch++)
    await enqueue(BATCH, () => ({ job: 'sync', group: 'large' }));
  for (let batch = 0; batch < 40; batch++)
    await enqueue(BATCH, (n) => ({ job: 'sync', group: `tenant:${n % 1000}` }));
  for (let batch = 0; batch < 50; batch++) await enqueue(BATCH, () => ({ job: 'sync' }));
  return id;
}
