import type { Grant, Report } from '#redis';
import type { LineSink } from '../processes/output.js';
import type { AskWorker } from '../steps/requests.js';
import type { Stop } from './stop.js';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';

/** What a handler's call needs, in the worker or in a process of its own. */
export interface Call {
  grant: Grant;
  /** Asks the work to end. */
  stop: Stop;
  log: (level: LogLevel, message: string, fields?: object) => void;
  /** Takes JSON. */
  progress: (json: string) => void;
  /** Says which step the handler is in, if any. An overdue `stop` is ordered first. */
  enterStep: (name: string | false) => void;
  ask: AskWorker;
}

/** One attempt, as its executor sees it. */
export interface Execution extends Call {
  /** Follows `stop` when the grace period is over. */
  kill: Stop;
  output: LineSink;
  /** Has a process group signalled for `stop` and `kill`, also if this process is frozen or dead. */
  guard: (group: number) => Guard;
}

/** An executor's report. */
export interface Executed extends Report {
  /** If the work has been given up on: resolves when it has really ended. */
  returned?: Promise<unknown>;
}

export interface Guard {
  /** Resolves once the watchdog knows of the group, or on `stop`. No work may begin before. */
  ready: Promise<void>;
  /** With `livesOn`, the group is still killed if the worker ends. */
  release: (livesOn?: boolean) => void;
}

export const MAX_RESULT_BYTES = 64 * 1024;

export const MAX_ERROR_LENGTH = 4096;

/** The report of a failed attempt, with an error short enough to store. */
export function failure(cause: Report['cause'], error: string): Report {
  const cut = error.length > MAX_ERROR_LENGTH;
  return { cause, error: cut ? `${error.slice(0, MAX_ERROR_LENGTH)}…` : error };
}
