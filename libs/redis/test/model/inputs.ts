// There are few names, keys and jobs, so that operations often meet on the same ones.

export const SCHEDULES = ['a', 'b', 'tenant:c'];
export const QUEUES = ['default', 'slow'];
export const JOBS = ['work', 'rare'];
export const GROUPS = ['g', 'tenant:*'];
export const LABELS = [{ team: 'x' }, { team: 'y' }, { team: 'x', tier: '1' }];

const worker = (id, leaseMs, queues, jobs, more) => ({
  id,
  leaseMs,
  queues,
  jobs: new Map(Object.entries(jobs)),
  allowed: [],
  ...more,
});

/** It can take any run. */
export const CAPABLE = worker(
  'capable',
  60_000,
  QUEUES,
  { work: {}, rare: {} },
  { allowed: ['command'] },
);

export const WORKERS = [
  CAPABLE,
  worker('small', 15_000, ['default'], { work: { backoffLimit: 1 } }, { capacity: { cpu: 1 } }),
  worker('special', 30_000, QUEUES, { rare: { completions: 2, parallelism: 2 } }),
];

const withoutGaps = (fields) => JSON.parse(JSON.stringify(fields));

function runOptions({ maybe, pick }) {
  const completions = maybe(0.2, 2, 3, 5);
  return {
    queue: maybe(0.15, 'slow'),
    priority: maybe(0.2, 1, 2),
    group: maybe(0.45, ...GROUPS),
    labels: maybe(0.4, ...LABELS),
    backoffLimit: maybe(0.7, 0, 1, 2),
    backoff: { seconds: pick([0, 2, 20]), jitter: maybe(0.2, 0.5, 1) },
    activeDeadlineSeconds: maybe(0.15, 5, 40),
    resources: maybe(0.15, { requests: { cpu: 1 } }, { requests: { cpu: 2 } }),
    completions,
    parallelism: completions && pick([1, 2, 3]),
    completionMode: completions && maybe(0.5, 'Indexed'),
    successfulJobsHistoryLimit: maybe(0.6, 0, 1, 2),
    failedJobsHistoryLimit: maybe(0.6, 0, 1, 2),
    ttlSecondsAfterFinished: maybe(0.2, 0, 30),
  };
}

const jobOf = ({ chance }) => (chance(0.8) ? 'work' : 'rare');

/** A large one is stored apart from its run. */
const payloadOf = ({ maybe }) => maybe(0.4, 1, 2, 'large '.repeat(100));

export function randomSchedule(random, now) {
  const { chance, maybe, pick } = random;
  const catchUp = maybe(0.5, 'all');
  return withoutGaps({
    ...pick([{ cron: '*/10 * * * * *' }, { cron: '*/15 * * * * *' }, { every: '20s' }]),
    ...(chance(0.1) ? { command: ['true'] } : { job: jobOf(random), payload: payloadOf(random) }),
    ...runOptions(random),
    concurrencyPolicy: pick(['Allow', 'Forbid', 'Forbid', 'Skip', 'Replace']),
    catchUp,
    catchUpLimit: catchUp && pick([2, 5]),
    startingDeadlineSeconds: maybe(0.25, 3, 25),
    jitterSeconds: maybe(0.2, 4, 25),
    runOnStart: maybe(0.25, true),
    startAt: maybe(0.1, new Date(Math.ceil(now / 1000) * 1000 + 15_000)),
    suspend: maybe(0.05, true),
  });
}

export const randomLimits = ({ maybe, pick }) =>
  withoutGaps({
    concurrency: maybe(0.4, 1, 2, null),
    rateLimit: maybe(0.3, { max: pick([1, 3]), duration: 8000 }, null),
    ordered: maybe(0.5, true, true, false, null),
    weight: maybe(0.3, 3, null),
  });

export function randomRun(random) {
  const { maybe, pick } = random;
  const debounce = { key: 'd', delay: pick([0, 3000]), maxWait: maybe(0.3, 5000) };
  const key = pick(['k', 'l']);
  return withoutGaps({
    job: jobOf(random),
    payload: payloadOf(random),
    ...runOptions(random),
    ...pick([{}, { delay: pick([1, 8000]) }, { key, keyTtl: '2m' }, { debounce }, { debounce }]),
  });
}

/** Its group and keys are only for children, so that none waits for its own parent. */
export function randomChild(random) {
  const { maybe, pick } = random;
  const debounce = { key: 'child', delay: pick([0, 3000]) };
  return withoutGaps({
    job: jobOf(random),
    ...maybe(0.5, runOptions(random)),
    group: maybe(0.3, 'children'),
    ...pick([{}, {}, {}, { key: pick(['c', 'd']), keyTtl: '20s' }, { debounce }]),
  });
}
