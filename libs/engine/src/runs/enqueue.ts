import { z } from 'zod';
import {
  DAY,
  groupFor,
  InputError,
  invalid,
  is,
  type Job,
  loadZone,
  optionFields,
  parseInstant,
  placementOf,
  type RunOptions,
  runTemplate,
  storePayload,
  toJob,
  under,
  validatePayload,
  within,
} from '#core';
import type { RunRequest } from '#redis';

/** The options of `enqueue`. */
export interface EnqueueOptions extends RunOptions {
  /** A repeat of this job and key within `keyTtl` makes no new run, whatever became of the first. */
  key?: string;
  /**
   * How long `key` lasts: a duration such as `7d`, or milliseconds. By default 24 hours, or until
   * its run has finished if that is later.
   */
  keyTtl?: string | number;
  /** How long from now the run is due: a duration such as `10m`, or milliseconds. */
  delay?: string | number;
  /** When the run is due. Text without an offset is read in UTC. */
  at?: Date | string;
  /**
   * Replaces the unstarted run of this job and key, and restarts its delay, for at most `maxWait`
   * in all. During a run it queues one follow-up.
   */
  debounce?: { key: string; delay: string | number; maxWait?: string | number };
}

/** With the size of its payload. */
export type SizedRequest = RunRequest & { bytes: number };

const MAX_RUNS = 10_000;
const MAX_BYTES = 32 * 1024 * 1024;

export const key = is.text.regex(/^\P{Cs}{1,1000}$/u, is.expected('a key of 1 to 1000 characters'));

export const enqueueOptions = is.strict({
  ...optionFields,
  key: z.optional(key),
  keyTtl: z.optional(is.positiveDuration),
  delay: z.optional(is.duration),
  at: z.optional(is.time),
  debounce: z.optional(is.strict({ key, delay: is.duration, maxWait: z.optional(is.duration) })),
});

/** Checks one call of `enqueue`, without touching Redis. */
export async function toRequest(
  given: Job | string,
  input: unknown,
  options: unknown = {},
): Promise<SizedRequest> {
  const job = toJob(given);
  const { key, keyTtl, delay, at, debounce, ...run } = is.parse(enqueueOptions, options);
  const [first, second] = Object.keys(is.defined({ debounce, delay, at, key: debounce && key }));
  if (first && second)
    throw invalid(`"${first}" and "${second}" are both set; keep one of them`, [second]);
  const { payload, bytes } = within(['payload'], () => storePayload(input));
  // What is stored is the schema's input; the worker's own check yields its output.
  const parsed = await validatePayload(job.schema, payload);
  if (job.groupOf) run.group ??= groupFor(job, parsed);

  return {
    template: runTemplate({ job: job.name, payload }, { ...run, ...placementOf(run, job.options) }),
    bytes,
    timing: {
      key,
      keyTtlMs: key === undefined ? undefined : (keyTtl ?? DAY),
      keyLastsWhileOpen: (key !== undefined && keyTtl === undefined) || undefined,
      delayMs: debounce?.delay ?? delay,
      at: typeof at === 'string' ? within(['at'], () => instantOf(at)) : at?.getTime(),
      debounce: debounce && { key: debounce.key, maxWaitMs: debounce.maxWait },
    },
  };
}

const items = z
  .array(
    z.looseObject({ job: z.unknown() }, is.expected('{ job, payload }')),
    is.expected('a list'),
  )
  .max(MAX_RUNS, `expected at most ${MAX_RUNS} runs in one call`);

/** Checks every run of a bulk call. */
export async function toRequests(given: unknown): Promise<RunRequest[]> {
  const requests: RunRequest[] = [];
  let bytes = 0;
  for (const [index, { job, payload, ...options }] of is.parse(items, given).entries()) {
    const request = await toRequest(job as Job, payload, options).catch((error: unknown) => {
      throw error instanceof InputError
        ? new InputError(under([index], error.problems), error.code)
        : error;
    });
    bytes += request.bytes;
    if (bytes > MAX_BYTES) throw invalid('the payloads of one call are at most 32 MiB');
    requests.push(request);
  }
  return requests;
}

function instantOf(text: string): number {
  return is.parse(is.date, new Date(parseInstant(text, loadZone('UTC')).at)).getTime();
}
