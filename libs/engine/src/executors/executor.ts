import type { StopCause } from '#core';
import type { Grant, Report } from '#redis';
import type { LineSink } from '../processes/output.js';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

/** What a handler's call needs, in the worker or in a process of its own. */
export interface Call {
  grant: Grant;
  /** Asks the work to end. Its reason is a `stopError`. */
  stop: AbortSignal;
  log: (level: LogLevel, message: string, fields?: object) => void;
  /** Takes JSON. */
  progress: (json: string) => void;
}

/** One attempt, as its executor sees it. */
export interface Execution extends Call {
  /** Follows `stop` when the grace period is over. */
  kill: AbortSignal;
  output: LineSink;
  /** Has a process group signalled for `stop` and `kill`, until the returned function is called. */
  guard: (group: number) => () => void;
}

export const STOP_MESSAGES: Record<StopCause, string> = {
  DeadlineExceeded: 'the run has passed its deadline',
  Timeout: 'the attempt has passed its timeout',
  OOMKilled: 'the attempt has passed its memory limit',
  WorkerLost: 'the worker has lost its lease on the run',
  Shutdown: 'the worker is shutting down',
  RunFailed: 'another completion has failed the run',
  Cancelled: 'the run was cancelled',
  Replaced: 'a newer run replaces this one',
};

export function stopError(code: StopCause): Error & { code: StopCause } {
  return Object.assign(new Error(STOP_MESSAGES[code]), { name: 'AbortError', code });
}

export function causeOf(stop: AbortSignal): StopCause | undefined {
  return (stop.reason as { code: StopCause } | undefined)?.code;
}

export const MAX_RESULT_BYTES = 64 * 1024;

const MAX_ERROR_LENGTH = 4096;

/** The report of a failed attempt, with an error short enough to store. */
export function failure(cause: Report['cause'], error: string): Report {
  const cut = error.length > MAX_ERROR_LENGTH;
  return { cause, error: cut ? `${error.slice(0, MAX_ERROR_LENGTH)}…` : error };
}
