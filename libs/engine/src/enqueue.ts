import { z } from 'zod';
import {
  DAY,
  END_OF_TIME,
  invalid,
  is,
  type Job,
  loadZone,
  optionFields,
  parseInstant,
  placementOf,
  type RunOptions,
  runTemplate,
  toStoredPayload,
  validatePayload,
  within,
} from '#core';
import { type Enqueued, enqueueRun, type Store } from '#redis';

export interface EnqueueOptions extends RunOptions {
  /** A repeat of this job and key within `keyTtl` makes no new run, whatever became of the first. */
  key?: string;
  /** A duration such as `7d`, or milliseconds. `24h` by default. */
  keyTtl?: string | number;
  /** A duration such as `10m`, or milliseconds. */
  delay?: string | number;
  /** Text without an offset is read in UTC. */
  at?: Date | string;
}

const enqueueOptions = is.strict({
  ...optionFields,
  key: z.optional(is.text.regex(/^\P{Cs}{1,1000}$/u, is.expected('a key of 1 to 1000 characters'))),
  keyTtl: z.optional(is.positiveDuration),
  delay: z.optional(is.duration),
  at: z.optional(z.union([is.date, is.text], is.expected('a date'))),
});

export async function enqueue(
  store: Store,
  job: Job,
  given: unknown,
  options: EnqueueOptions,
): Promise<Enqueued> {
  const { key, keyTtl = DAY, delay, at, ...run } = is.parse(enqueueOptions, options);
  if (at !== undefined && delay !== undefined) {
    throw invalid('"delay" and "at" are both set; keep one of them', ['at']);
  }
  const payload = within(['payload'], () => toStoredPayload(given));
  // What is stored is the schema's input; the worker's own check yields its output.
  await validatePayload(job.schema, payload);

  const work = { job: job.name, payload };
  const template = runTemplate(work, { ...run, ...placementOf(run, job.options) });
  const instant = at === undefined ? undefined : within(['at'], () => instantOf(at));
  return enqueueRun(store, template, { key, keyTtlMs: keyTtl, delayMs: delay, at: instant });
}

function instantOf(at: Date | string): number {
  const instant = typeof at === 'string' ? parseInstant(at, loadZone('UTC')).at : at.getTime();
  if (instant < 0 || instant > END_OF_TIME) throw invalid('expected a date from 1970 to 9999');
  return instant;
}
