// What runs during an upgrade. History keeps it all, so that it can be checked at the end.
const KEPT = { backoff: { seconds: 1, maxSeconds: 1 }, successfulJobsHistoryLimit: 100_000 };

const common = { ...KEPT, cron: '* * * * * *' };

export const SCHEDULES = {
  all: { ...common, job: 'note', concurrencyPolicy: 'Allow', catchUp: 'all' },
  forbid: { ...common, job: 'note', concurrencyPolicy: 'Forbid' },
  long: { ...common, job: 'long', concurrencyPolicy: 'Forbid' },
};

/** Each as [job, options]. The key goes by the clock, so the clients of both builds send the same. */
export const enqueuesAt = (now) => [
  ['note', KEPT],
  ['note', { ...KEPT, key: `key${Math.floor(now / 1000)}` }],
  ['note', { ...KEPT, delay: '2s' }],
  ['flaky', KEPT],
];
