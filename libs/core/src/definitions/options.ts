import { z } from 'zod';
import { DAY, SECOND } from '../time/duration.js';
import { type FailurePolicy, failurePolicy } from './failure-policy.js';
import { type Amounts, type Resources, resources, toAmounts } from './resources.js';
import {
  defined,
  fraction,
  mapOf,
  name,
  oneOf,
  queueName,
  seconds,
  strict,
  text,
  wholeNumber,
} from './schema.js';

/** How a run is executed and kept. A schedule or `enqueue` wins over the worker's `defineJob`. */
export interface RunPolicy {
  /**
   * The time limit of the whole run, from its first attempt's start. It includes retries, back-off
   * waits and completions.
   */
  activeDeadlineSeconds?: number;
  /** The time limit of each attempt. An attempt that exceeds it fails, and may be retried. */
  attemptTimeoutSeconds?: number;
  /** How long an attempt has to stop, between SIGTERM and SIGKILL. 30 by default. */
  terminationGracePeriodSeconds?: number;
  /** How many retries may follow the first attempt. 6 by default. */
  backoffLimit?: number;
  /**
   * The wait before a retry, doubling each time. From 10 s up to 600 s by default. `jitter`, from 0
   * (the default) to 1, is the share of each wait that may be taken off at random.
   */
  backoff?: { seconds?: number; maxSeconds?: number; jitter?: number };
  /** Rules that decide by its exit code whether a failed attempt is retried. */
  failurePolicy?: FailurePolicy;
  /** How many attempts must succeed. 1 by default. */
  completions?: number;
  /** How many of the run's attempts may be under way at once, on any workers. 1 by default. */
  parallelism?: number;
  /** `Indexed` gives each completion its own index, from 0. */
  completionMode?: 'NonIndexed' | 'Indexed';
  /** The CPU and memory that an attempt needs, and the most that it may use. */
  resources?: Resources;
  /**
   * Whether the handler runs in a child process, which can be killed, or in the worker's own.
   * Handlers from a module default to `process` if they have a deadline, timeout or memory limit.
   */
  isolation?: 'process' | 'inline';
  /** How many successful runs are kept. By default 100 for a schedule, and 1,000 for a job's enqueued runs. */
  successfulJobsHistoryLimit?: number;
  /** How many failed runs are kept. By default 100 for a schedule, and 100,000 for a job's enqueued runs. */
  failedJobsHistoryLimit?: number;
  /** How long a finished run is kept at most. 30 days by default. */
  ttlSecondsAfterFinished?: number;
}

/** Where a run waits and how it is found. These are fixed when the run is made. */
export interface Placement {
  /** The BullMQ queue in which the run waits. `default` by default. */
  queue?: string;
  /** As in BullMQ: runs without one go first, then 1, then 2. */
  priority?: number;
  /** The group, such as a tenant, with whose other runs it shares a turn and limits. */
  group?: string;
  /** Names and values by which to find runs and schedules. */
  labels?: Record<string, string>;
}

/** How a run is queued, executed and kept. What a schedule or `enqueue` gives wins over `defineJob`. */
export type RunOptions = RunPolicy & Placement;

export const DEFAULT_QUEUE = 'default';

export const MAX_PARTITIONS = 64;

/** The Lua scripts are given these too, so each default is written here alone. */
export const DEFAULTS = {
  terminationGracePeriodSeconds: 30,
  backoffLimit: 6,
  completions: 1,
  parallelism: 1,
  backoff: { seconds: 10, maxSeconds: 600 },
  ttlSecondsAfterFinished: (30 * DAY) / SECOND,
  history: {
    schedule: { succeeded: 100, failed: 100, other: 100 },
    job: { succeeded: 1000, failed: 100_000, other: 100 },
  },
} as const;

const MAX_INT32 = 2 ** 31 - 1;
const MAX_PRIORITY = 2 ** 21 - 1;

const policyFields = {
  activeDeadlineSeconds: z.optional(seconds('positive')),
  attemptTimeoutSeconds: z.optional(seconds('positive')),
  terminationGracePeriodSeconds: z.optional(seconds('zero')),
  backoffLimit: z.optional(wholeNumber(0, MAX_INT32)),
  backoff: z.optional(
    strict({
      seconds: z.optional(seconds('zero')),
      maxSeconds: z.optional(seconds('zero')),
      jitter: z.optional(fraction),
    }),
  ),
  failurePolicy: z.optional(failurePolicy),
  completions: z.optional(wholeNumber(1, 100_000)),
  parallelism: z.optional(wholeNumber(1, 1000)),
  completionMode: z.optional(oneOf(['NonIndexed', 'Indexed'])),
  resources: z.optional(resources),
  isolation: z.optional(oneOf(['process', 'inline'])),
  successfulJobsHistoryLimit: z.optional(wholeNumber(0, MAX_INT32)),
  failedJobsHistoryLimit: z.optional(wholeNumber(0, MAX_INT32)),
  ttlSecondsAfterFinished: z.optional(seconds('zero')),
} satisfies Record<keyof RunPolicy, z.ZodType>;

export const labels = mapOf(name, text.max(1000, 'a label has at most 1000 characters')).refine(
  (map) => Object.keys(map).length <= 100,
  'expected at most 100 labels',
);

export const optionFields = {
  ...policyFields,
  queue: z.optional(queueName),
  priority: z.optional(wholeNumber(0, MAX_PRIORITY)),
  group: z.optional(name),
  labels: z.optional(labels),
};

/** A policy as the scripts take it: amounts as numbers, and failure rules as text to pass on. */
export type StoredPolicy = Omit<RunPolicy, 'resources' | 'failurePolicy'> & {
  resources?: { requests: Amounts; limits: Amounts };
  failurePolicy?: string;
};

export function policyOf(options: RunPolicy): StoredPolicy {
  const { resources: given, failurePolicy: rules } = options;
  return defined({
    ...Object.fromEntries(
      Object.entries(options).filter(([key]) => Object.hasOwn(policyFields, key)),
    ),
    resources: given && { requests: toAmounts(given.requests), limits: toAmounts(given.limits) },
    failurePolicy: rules && JSON.stringify(rules),
  });
}

/** A run's placement: what was given for it, then what its job's definition says. */
export function placementOf(given: Placement, job: Placement = {}): Placement {
  return defined({
    queue: given.queue ?? job.queue,
    priority: given.priority ?? job.priority,
    group: given.group ?? job.group,
    labels: (given.labels ?? job.labels) && { ...job.labels, ...given.labels },
  });
}

export function hasLabels(
  have: Placement['labels'] = {},
  wanted: Placement['labels'] = {},
): boolean {
  return Object.entries(wanted).every(([label, value]) => have[label] === value);
}
