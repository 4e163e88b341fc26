// How a job's definition types the payloads that are given with it.
import type { Job } from '#core';

/** What callers pass as a job's payload. Anything, for a job that is given by its name. */
export type InputOf<Given> = Given extends Job<infer Input, unknown> ? Input : unknown;

/** `job` with its `payload`, which may be left out only if the job takes `undefined`. */
export type WithPayload<Given> = { job?: Given } & (undefined extends InputOf<Given>
  ? { payload?: NoInfer<InputOf<Given>> }
  : { payload: NoInfer<InputOf<Given>> });

/** A definition whose payload is held to its job's schema. */
export type Typed<Definition, Given> = Omit<Definition, 'job' | 'payload'> & WithPayload<Given>;
