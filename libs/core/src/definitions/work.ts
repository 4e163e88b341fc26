import { z } from 'zod';
import { invalid, within } from '../errors.js';
import { MAX_PAYLOAD_BYTES, toStoredPayload } from './payload.js';
import { argument, defined, expected, mapOf, name, strict, text } from './schema.js';

export interface JobWork {
  job: string;
  payload?: unknown;
}

export interface CommandWork {
  /** An argument list, or a string for `sh -c`. */
  command: string | string[];
  /** Values, or references to the worker's environment, which keep secrets out of Redis. */
  env?: Record<string, string | { fromEnv: string }>;
  workingDir?: string;
  stdin?: string;
}

/** What a run does. */
export type Work = JobWork | CommandWork;

const variableName = text.regex(/^[^=\0]+$/, expected('a variable name'));
const commandError = expected('a command line, or a list of the program and its arguments');

export const workFields = {
  job: z.optional(name),
  payload: z.optional(z.unknown()),
  command: z.optional(
    z
      .union([argument, z.array(argument)], commandError)
      .refine((command) => Boolean([command].flat()[0]?.trim()), commandError),
  ),
  env: z.optional(
    mapOf(
      variableName,
      // The value is not echoed, as it may be a secret.
      z.union([argument, strict({ fromEnv: variableName })], 'expected text or { fromEnv: NAME }'),
    ),
  ),
  workingDir: z.optional(argument),
  stdin: z.optional(text),
};

/** Picks the work out of a definition's fields: exactly one kind, with only its own companions. */
export function workOf(fields: Partial<JobWork & CommandWork>): Work {
  const { job, payload, command, env, workingDir, stdin } = fields;
  if (job !== undefined && command !== undefined) {
    throw invalid('"job" and "command" are both set; keep one of them', ['command']);
  }
  if (job !== undefined) {
    const [stray] = Object.keys(defined({ env, workingDir, stdin }));
    if (stray) throw invalid('this goes with "command"; a job takes "payload"', [stray]);
    return defined({ job, payload: within(['payload'], () => toStoredPayload(payload)) });
  }
  if (command === undefined) throw invalid('nothing to run; set "job" or "command"');
  if (payload !== undefined) {
    throw invalid('this goes with "job"; a command takes "env" or "stdin"', ['payload']);
  }
  const work = defined({ command, env, workingDir, stdin });
  if (Buffer.byteLength(JSON.stringify(work)) > MAX_PAYLOAD_BYTES) {
    throw invalid('a command with its environment and input is at most 1 MiB', ['command']);
  }
  return work;
}
