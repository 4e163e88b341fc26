import { z } from 'zod';
import { invalid, within } from '../errors.js';
import { type HttpCall, httpCall } from './http.js';
import { MAX_PAYLOAD_BYTES, toStoredPayload } from './payload.js';
import { argument, expected, flag, mapOf, name, text } from './schema.js';
import { type Secret, secretOr, variableName } from './secret.js';

export interface JobWork {
  /** The name of the job to run. */
  job: string;
  /** The JSON value that the handler receives, or the body of the HTTP call. */
  payload?: unknown;
}

export interface CommandWork {
  /** A program and its arguments, or a string for `sh -c`. */
  command: string | string[];
  /** Environment variables for the command. */
  env?: Record<string, string | Secret>;
  /** The folder in which the command runs. By default the worker's own. */
  workingDir?: string;
  /** Text for the command's standard input. */
  stdin?: string;
  /** Wait for what the command leaves in the background, rather than stop it when the command exits. */
  waitForBackground?: boolean;
}

export interface HttpWork {
  /** The HTTP request to make. */
  http: HttpCall;
  payload?: unknown;
}

/** What a run does. */
export type Work = JobWork | CommandWork | HttpWork;

export type WorkFields = Partial<JobWork & CommandWork & HttpWork>;

/** Each kind of work, with the fields that may go with it. */
const KINDS = {
  job: ['payload'],
  command: ['env', 'workingDir', 'stdin', 'waitForBackground'],
  http: ['payload'],
} satisfies Record<string, (keyof WorkFields)[]>;

/** What a run does: it calls a job's handler, runs a command or makes an HTTP call. */
export type WorkKind = keyof typeof KINDS;

const KIND_NAMES = Object.keys(KINDS) as WorkKind[];

const commandError = expected('a command line, or a list of the program and its arguments');

export const workFields = {
  job: z.optional(name),
  command: z.optional(
    z
      .union([argument, z.array(argument)], commandError)
      .refine((command) => Boolean([command].flat()[0]?.trim()), commandError),
  ),
  http: z.optional(httpCall),
  payload: z.optional(z.unknown()),
  env: z.optional(mapOf(variableName, secretOr(argument))),
  workingDir: z.optional(argument),
  stdin: z.optional(text),
  waitForBackground: z.optional(flag),
};

export function kindOf(fields: WorkFields): WorkKind {
  const [kind, second] = KIND_NAMES.filter((one) => fields[one] !== undefined);
  if (kind === undefined) throw invalid('nothing to run; set "job", "command" or "http"');
  if (second) throw invalid(`"${kind}" and "${second}" are both set; keep one of them`, [second]);
  return kind;
}

/** Picks the work out of a definition's fields: exactly one kind, with only its own companions. */
export function workOf(fields: WorkFields): Work {
  const kind = kindOf(fields);
  const own: (keyof WorkFields)[] = [kind, ...KINDS[kind]];
  for (const other of KIND_NAMES) {
    const stray = KINDS[other].find((field) => !own.includes(field) && fields[field] !== undefined);
    if (stray) throw invalid(`this goes with "${other}", not with "${kind}"`, [stray]);
  }
  const { payload } = fields;
  const work: Partial<Record<keyof WorkFields, unknown>> = {};
  for (const field of own)
    if (field !== 'payload' && fields[field] !== undefined) work[field] = fields[field];
  if (Buffer.byteLength(JSON.stringify(work)) > MAX_PAYLOAD_BYTES) {
    throw invalid('with all that goes with it, this is at most 1 MiB', [kind]);
  }
  if (payload !== undefined && /^(GET|HEAD)$/.test(fields.http?.method ?? '')) {
    throw invalid('this method has no body; use POST, or put the values in the URL', ['payload']);
  }
  if (payload !== undefined) work.payload = within(['payload'], () => toStoredPayload(payload));
  return work as Work;
}

/** A line for tables and dashboards. A URL's query is left out, as tokens often travel there. */
export function describeWork(work: Work): string {
  if ('job' in work) return work.job;
  if ('command' in work) return `$ ${[work.command].flat().join(' ')}`;
  const { url } = work.http;
  return `${methodOf(work)} ${typeof url === 'string' ? url.replace(/[?#].*/s, '') : `$${url.fromEnv}`}`;
}

/** The job's name, or else the kind of work: few enough values for a metric's label. */
export function describeJob(work: Work): string {
  return 'job' in work ? work.job : kindOf(work);
}

export function methodOf({ http, payload }: HttpWork): string {
  return http.method ?? (payload === undefined ? 'GET' : 'POST');
}

/** The kinds of work, besides jobs, that a process has been given leave to touch. */
export function allowedBy(leave: {
  allowCommands?: boolean;
  allowHttp?: boolean;
}): Exclude<WorkKind, 'job'>[] {
  return [
    leave.allowCommands ? ('command' as const) : [],
    leave.allowHttp ? ('http' as const) : [],
  ].flat();
}
