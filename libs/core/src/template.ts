import {
  DEFAULT_QUEUE,
  policyOf,
  type RunOptions,
  type StoredPolicy,
} from './definitions/options.js';
import { catchUpCount, type ConcurrencyPolicy, type Schedule } from './definitions/schedule.js';
import { type Work, workOf } from './definitions/work.js';

/** All that a run copies from its schedule or `enqueue` call, so that later edits cannot touch it. */
export interface Template {
  work: Work;
  queue: string;
  priority?: number;
  group?: string;
  labels?: Record<string, string>;
  policy: StoredPolicy;
  concurrencyPolicy?: ConcurrencyPolicy;
  /** A tick is superseded once this many newer ones are due. */
  catchUpLimit?: number;
  startingDeadlineSeconds?: number;
  /** The trace context of whoever enqueued it; see trace-context.ts. */
  trace?: string;
  /** For a child: its parent, and where in that its outcome goes; see model/child.lua. */
  parent?: string;
  slot?: string;
}

export function runTemplate(work: Work, options: RunOptions): Template {
  const { queue = DEFAULT_QUEUE, priority, group, labels } = options;
  return { work, queue, priority, group, labels, policy: policyOf(options) };
}

export function scheduleTemplate(schedule: Schedule): Template {
  return {
    ...runTemplate(workOf(schedule), schedule),
    concurrencyPolicy: schedule.concurrencyPolicy ?? 'Forbid',
    catchUpLimit: catchUpCount(schedule),
    startingDeadlineSeconds: schedule.startingDeadlineSeconds,
  };
}
