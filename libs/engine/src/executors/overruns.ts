import type { Logger, StopCause } from '#core';
import type { Grant } from '#redis';
import { monotonic } from '../support/timer.js';
import { identityOf } from '../worker/log-fields.js';
import { STOP_MESSAGES } from './stop.js';

/** An inline handler that is still running, though its attempt was stopped and has ended. */
export interface Overrun {
  /** The id of its run. */
  run: string;
  /** The name of its job. */
  job: string;
  /** Why it was told to stop, such as `DeadlineExceeded`. */
  cause: StopCause;
}

/** How many handlers of a worker are overrunning, and the oldest few of them. */
export interface Overrunning {
  /** How many there are in all. */
  count: number;
  /** The first few of them. */
  first: Overrun[];
}

export const OVERRUN_FIX =
  'restart the worker to end it; make the handler obey run.signal, or isolate it so that it can be killed, by loading it from a module or, under NestJS, with "rootModule"';

const NAMED = 3;

/** Keeps track of the inline handlers that a worker has given up on, until they return. */
export class Overruns {
  readonly #running = new Set<Overrun>();

  constructor(private readonly logger: Logger) {}

  get summary(): Overrunning {
    const first: Overrun[] = [];
    for (const overrun of this.#running) if (first.push(overrun) === NAMED) break;
    return { count: this.#running.size, first };
  }

  /** Returns what to call when the handler has returned. */
  add(grant: Grant, job: string, cause: StopCause): () => void {
    const overrun = { run: grant.id, job, cause };
    const [identity, since] = [identityOf(grant), monotonic()];
    this.#running.add(overrun);
    this.logger.error(
      { ...identity, cause, fix: OVERRUN_FIX },
      `the handler is still running, though ${STOP_MESSAGES[cause]}; an inline handler cannot be killed`,
    );
    return () => {
      this.#running.delete(overrun);
      const lateMs = Math.round(monotonic() - since);
      this.logger.warn({ ...identity, lateMs }, 'the handler has returned, too late to count');
    };
  }
}

export function describeOverrunning({ count, first }: Overrunning): string {
  const named = first.map(({ run, job, cause }) => `${job} in ${run} (${cause})`).join(', ');
  const subject = count === 1 ? 'an inline handler is' : `${count} inline handlers are`;
  const more = count > first.length ? ` and ${count - first.length} more` : '';
  return `${subject} still running past a deadline or another order to stop: ${named}${more}`;
}
