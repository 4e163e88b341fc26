import type { StandardSchemaV1 } from '@standard-schema/spec';
import { z } from 'zod';
import { within } from '../errors.js';
import { optionFields, type RunOptions } from './options.js';
import { expected, name as jobName, parse, strict } from './schema.js';

/** A named kind of work. `Input` is what callers pass, `Payload` what the handler receives, and `Result` what `runs.result` gives. */
export interface Job<Input = unknown, Payload = Input, Result = unknown> {
  /** The name by which runs and handlers refer to the job. */
  readonly name: string;
  /** The schema that checks its payloads. */
  readonly schema?: StandardSchemaV1<Input, Payload>;
  /** The schema that parses its results. */
  readonly resultSchema?: StandardSchemaV1<unknown, Result>;
  /** The default options of its runs. */
  readonly options: RunOptions;
  /** Names a run's group from its payload, if `group` was given as a function. */
  groupOf?(payload: Payload): string | null | undefined;
}

/** The options of `defineJob`. */
export interface JobOptions<Input, Payload, Result = unknown> extends Omit<RunOptions, 'group'> {
  /** Any Standard Schema, such as one from zod, valibot or arktype. */
  payload?: StandardSchemaV1<Input, Payload>;
  /** A Standard Schema with which `runs.result(job, id)` parses what the handler returned. */
  result?: StandardSchemaV1<unknown, Result>;
  /** The group of its runs, or a function that names it from the parsed payload. */
  group?: string | ((payload: Payload) => string | null | undefined);
}

const standardSchema = z.optional(
  z.custom(
    (schema) => '~standard' in Object(schema),
    expected('a Standard Schema, such as z.object({ … })'),
  ),
);

const jobOptions = strict({ ...optionFields, payload: standardSchema, result: standardSchema });

/** Names a job, with optional schemas for its payload and its result, and default options for its runs. */
export function defineJob<Input = unknown, Payload = Input, Result = unknown>(
  name: string,
  given: JobOptions<Input, Payload, Result> = {},
): Job<Input, Payload, Result> {
  within(['job'], () => parse(jobName, name));
  const { group } = Object(given) as typeof given;
  const fixed = typeof group === 'function' ? { ...given, group: undefined } : given;
  const {
    payload: _payload,
    result: _result,
    ...options
  } = within([name], () => parse(jobOptions, fixed));
  const job = { name, schema: given.payload, resultSchema: given.result, options };
  return typeof group === 'function' ? { ...job, groupOf: group } : job;
}

/** The group that a job's function names for a payload which its schema has parsed. */
export function groupFor(job: Job, payload: unknown): string | undefined {
  const named = job.groupOf?.(payload) ?? undefined;
  return named === undefined ? named : within(['group'], () => parse(jobName, named));
}

/** Told by shape, so that a job defined with another copy of this package counts too. */
export function isJob(value: unknown): value is Job {
  return typeof value === 'object' && value !== null && 'name' in value && 'options' in value;
}

/** A job may be given by its name wherever a definition is accepted. */
export function toJob<Input, Payload>(job: Job<Input, Payload> | string): Job<Input, Payload> {
  return isJob(job) ? job : defineJob(job);
}
