import type { AttemptCause } from '#core';
import type { Grant, Hold, Pulse, Report } from '#redis';
import type { Execution } from '../executors/executor.js';
import type { RunLog } from '../handler.js';
import { toStoredJson } from '../support/stored-json.js';
import { after } from '../support/timer.js';

const STOP_MESSAGES = {
  DeadlineExceeded: 'the run has passed its deadline',
  Shutdown: 'the worker is shutting down',
  WorkerLost: 'the worker has lost its lease on the run',
} satisfies Partial<Record<AttemptCause, string>>;

export type StopCause = keyof typeof STOP_MESSAGES;

const MAX_PROGRESS_BYTES = 4 * 1024;

/** Holds one attempt to its deadline and its lease, whatever kind of work it is. */
export class Attempt {
  readonly #stop = new AbortController();
  readonly #kill = new AbortController();
  readonly #timers = new Map<'deadline' | 'grace' | 'lease', () => void>();
  #cause: StopCause | undefined;
  #progress: string | undefined;
  #ended = false;

  constructor(
    private readonly hold: Hold,
    private readonly grant: Grant,
    private readonly log: RunLog,
    /** Tells the ledger at once, as the work may take its whole grace period to end. */
    private readonly onStop: () => void,
  ) {}

  get pulse(): Pulse {
    return { ...this.hold, stopping: this.#cause, progress: this.#progress };
  }

  /** `until` is on the monotonic clock, and earlier than Redis would let the lease run out. */
  trustLeaseUntil(until: number): void {
    this.#stopAfter('lease', until - performance.now(), 'WorkerLost');
  }

  async run(execute: (execution: Execution) => Promise<Report>): Promise<Report> {
    const { grant, log } = this;
    if (grant.deadlineMs !== undefined)
      this.#stopAfter('deadline', grant.deadlineMs, 'DeadlineExceeded');
    const progress = (value: unknown): void => {
      this.#progress = toStoredJson('progress', value, MAX_PROGRESS_BYTES, log) ?? this.#progress;
    };
    const signals = { stop: this.#stop.signal, kill: this.#kill.signal };
    const report = this.#cause ? {} : await execute({ grant, log, progress, ...signals });

    this.#ended = true;
    for (const cancel of this.#timers.values()) cancel();
    // Work that was told to stop has not succeeded, however quietly it returns.
    const cause = this.#cause;
    const stopped = cause && { cause, error: STOP_MESSAGES[cause], exitCode: report.exitCode };
    return { ...(stopped ?? report), progress: this.#progress };
  }

  stop(cause: StopCause): void {
    if (this.#ended) return;
    if (!this.#cause) {
      this.#cause = cause;
      this.log.warn(`stopping: ${STOP_MESSAGES[cause]}`);
      this.#stop.abort(
        Object.assign(new Error(STOP_MESSAGES[cause]), { name: 'AbortError', code: cause }),
      );
      this.#timers.set(
        'grace',
        after(this.grant.graceMs, () => {
          this.#kill.abort();
        }),
      );
      this.onStop();
    }
    // Another worker may start at any moment, so there is no grace to give.
    if (cause === 'WorkerLost') this.#kill.abort();
  }

  #stopAfter(timer: 'deadline' | 'lease', ms: number, cause: StopCause): void {
    this.#timers.get(timer)?.();
    if (ms <= 0) this.stop(cause);
    else if (!this.#ended)
      this.#timers.set(
        timer,
        after(ms, () => {
          this.stop(cause);
        }),
      );
  }
}
