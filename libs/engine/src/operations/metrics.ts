import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { DEFAULT_QUEUE, SECOND } from '#core';
import type { Store } from '#redis';
import type { Windows } from '../windows.js';
import { overview } from './overview.js';

/** The metrics of this process, for a Prometheus endpoint. */
export interface Metrics {
  /** The `Content-Type` to serve them with. */
  readonly contentType: string;
  /** Resolves to the present values, in Prometheus's text format. */
  text(): Promise<string>;
}

const MAX_LABEL_VALUES = 100;
const OTHER = '(other)';

const LATENESS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600];
const DURATION = [0.01, 0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 14_400];

/** Keeps the first values that it meets, so that series stay few whatever users name things. */
function bounded(): (value: string) => string {
  const seen = new Set<string>();
  return (value) => {
    if (seen.size < MAX_LABEL_VALUES) seen.add(value);
    return seen.has(value) ? value : OTHER;
  };
}

/** Counts what this process does from now on, and reads the ledger's state at each scrape. No label is a schedule's name. */
export function startMetrics(store: Store, windows: Windows): Metrics {
  const registry = new Registry();
  const [jobOf, queueOf, windowOf] = [bounded(), bounded(), bounded()];
  // Prometheus keeps the label `job` for the scrape's own.
  const of = (
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } => ({
    name: `cronledger_${name}`,
    help,
    labelNames,
    registers: [registry],
  });
  const histogram = (buckets: number[], ...given: Parameters<typeof of>): Histogram =>
    new Histogram({ ...of(...given), buckets });

  const lateness = histogram(
    LATENESS,
    'run_lateness_seconds',
    'From when a run was due to its first attempt.',
    'queue',
    'job_name',
  );
  const duration = histogram(
    DURATION,
    'run_duration_seconds',
    "From a run's first attempt to its outcome.",
    'queue',
    'job_name',
  );
  const outcomes = new Counter(
    of(
      'run_outcomes_total',
      'Outcomes that this process recorded; a skipped tick is one.',
      'queue',
      'job_name',
      'state',
      'reason',
    ),
  );
  store.on('start', ({ job, queue, lateMs }) =>
    lateness.observe({ queue: queueOf(queue), job_name: jobOf(job) }, lateMs / SECOND),
  );
  store.on('outcome', ({ job, queue, state, reason = '', count = 1, durationMs }) => {
    const labels = { queue: queueOf(queue), job_name: jobOf(job) };
    outcomes.inc({ ...labels, state, reason }, count);
    if (durationMs !== undefined) duration.observe(labels, durationMs / SECOND);
  });

  const up = new Gauge(
    of('redis_up', 'Whether Redis answered this scrape. The other gauges are absent if not.'),
  );
  const state = new Registry();
  const shared = (...given: Parameters<typeof of>): Gauge =>
    new Gauge({ ...of(...given), registers: [state] });
  const schedules = shared('schedules', 'Stored schedules.');
  const overdue = shared(
    'schedules_overdue',
    'Schedules with a tick that no producer has reached, or that are halted or stalled.',
  );
  const failing = shared('failing', 'Schedules and jobs that have failed and not succeeded since.');
  const full = shared('redis_full', 'Whether Redis is at maxmemory, and so refuses new work.');
  const damage = shared(
    'damage',
    'Places where the ledger was found damaged, since the last repair.',
  );
  const processes = shared('processes', 'Live producers and workers.', 'role');
  const depth = shared('queue_depth', 'Runs that are due and not started.', 'queue');
  const held = shared(
    'queue_held',
    "Of those, the runs that a pause, a hold or their group's limits keep from starting.",
    'queue',
  );
  const unserved = shared('queue_unserved', 'Due runs that no live worker can take.', 'queue');
  const running = shared('queue_running', 'Runs with a worker.', 'queue');
  const age = shared(
    'queue_age_seconds',
    'How long the oldest due run has waited, of those that their group does not hold back.',
    'queue',
  );
  const paused = shared('queue_paused', 'Whether a queue is paused.', 'queue');
  const groups = shared('queue_groups', 'Groups with runs that are yet to start.', 'queue');
  const pausedGroups = shared('queue_paused_groups', 'Groups that are paused.', 'queue');
  const active = shared('window_active', 'Whether a window is open.', 'window');
  const replicas = shared('window_desired_replicas', "A window's count; 0 when shut.", 'window');

  async function refresh(): Promise<void> {
    const [now, spans] = await Promise.all([overview(store), windows.list({ count: 0 })]);
    state.resetMetrics();
    schedules.set(now.schedules);
    overdue.set(now.overdue.count + now.halted.count + now.stalled.count);
    failing.set(now.failing.count);
    full.set(Number(now.full));
    damage.set(now.damage.count);
    for (const role of ['producer', 'worker'])
      processes.set({ role }, now.processes.filter((one) => one.role === role).length);
    for (const gauge of [depth, held, unserved, running, age, paused, groups, pausedGroups])
      gauge.set({ queue: queueOf(DEFAULT_QUEUE) }, 0);
    for (const one of now.queues.toSorted((a, b) => a.ageMs - b.ageMs)) {
      const labels = { queue: queueOf(one.name) };
      depth.inc(labels, one.waiting);
      unserved.inc(
        labels,
        one.workers === 0
          ? one.waiting - one.held
          : one.unserved.reduce((sum, { count }) => sum + count, 0),
      );
      held.inc(labels, one.held);
      running.inc(labels, one.running);
      paused.inc(labels, Number(one.paused));
      groups.inc(labels, one.groups);
      pausedGroups.inc(labels, one.pausedGroups.count);
      age.set(labels, one.ageMs / SECOND);
    }
    for (const window of spans) {
      active.inc({ window: windowOf(window.name) }, Number(window.active));
      replicas.inc({ window: windowOf(window.name) }, window.desiredReplicas);
    }
  }

  return {
    contentType: registry.contentType,
    async text(): Promise<string> {
      const answered = await refresh().then(
        () => true,
        () => false,
      );
      up.set(Number(answered));
      return `${await registry.metrics()}${answered ? `\n${await state.metrics()}` : ''}`;
    },
  };
}
