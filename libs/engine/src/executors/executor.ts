import type { Grant, Report } from '#redis';
import type { RunLog } from '../handler.js';

/** One attempt, as its executor sees it. */
export interface Execution {
  grant: Grant;
  /** Asks the work to end. */
  stop: AbortSignal;
  /** Follows `stop` when the grace period is over. */
  kill: AbortSignal;
  log: RunLog;
  progress: (value: unknown) => void;
}

const MAX_ERROR_LENGTH = 4096;

/** The report of a failed attempt, with an error short enough to store. */
export function failure(cause: Report['cause'], error: string): Report {
  const cut = error.length > MAX_ERROR_LENGTH;
  return { cause, error: cut ? `${error.slice(0, MAX_ERROR_LENGTH)}…` : error };
}
