import { failureAction, type Logger, messageOf, type StopCause } from '#core';
import type { Grant, Lease, Renewal, Report } from '#redis';
import { type Execution, failure } from '../executors/executor.js';
import { Stop, STOP_MESSAGES } from '../executors/stop.js';
import { signalGroup } from '../processes/group.js';
import type { MemoryWatch } from '../processes/memory-watch.js';
import type { Watchdog } from '../processes/watchdog.js';
import { after, monotonic } from '../support/timer.js';
import { AttemptOutput } from './attempt-output.js';

export interface Supervision {
  logger: Logger;
  watchdog: Watchdog;
  memory: MemoryWatch;
  /** Tells the ledger at once, as the work may take its whole grace period to end. */
  onStop: () => void;
}

type TimedCause = 'DeadlineExceeded' | 'Timeout' | 'WorkerLost';

// The watchdog waits this much longer, so that it acts only when the worker has failed to.
const WATCHDOG_LAG_MS = 250;

/** Holds one attempt to its deadline, timeout, lease and memory limit, whatever its kind of work. */
export class LiveAttempt {
  readonly output: AttemptOutput;
  readonly #stop = new Stop();
  readonly #kill = new Stop();
  readonly #limits = new Map<TimedCause, { at: number; cancel: () => void }>();
  #stopped: { cause: StopCause; at: number; cancelKill: () => void } | undefined;
  #group: number | undefined;
  #progress: string | undefined;
  #ended = false;

  constructor(
    private readonly grant: Grant,
    private readonly supervision: Supervision,
  ) {
    this.output = new AttemptOutput(supervision.logger, grant);
    if (grant.deadlineMs !== undefined)
      this.#stopAt(monotonic() + grant.deadlineMs, 'DeadlineExceeded');
    if (grant.timeoutMs !== undefined) this.#stopAt(monotonic() + grant.timeoutMs, 'Timeout');
  }

  get renewal(): Renewal {
    return {
      task: this.grant.task,
      token: this.grant.token,
      stopping: this.#stopped?.cause,
      progress: this.#progress,
      output: this.output.update,
    };
  }

  /** `until` is on the monotonic clock, and earlier than Redis would let the lease run out. */
  trustLeaseUntil(until: number): void {
    this.#stopAt(until, 'WorkerLost');
    this.#instructWatchdog();
  }

  async run(execute: (execution: Execution) => Promise<Report>): Promise<Lease & Report> {
    const executed = this.#stopped
      ? {}
      : await execute(this.#execution()).catch((error: unknown) =>
          failure('Error', messageOf(error)),
        );
    this.#ended = true;
    this.#stopped?.cancelKill();
    for (const { cancel } of this.#limits.values()) cancel();
    const report = this.#judge(executed);
    const { task, token } = this.grant;
    return { task, token, progress: this.#progress, output: this.output.update, ...report };
  }

  stop(cause: StopCause): void {
    if (this.#ended) return;
    // Another worker may start at any moment, or the host's memory run out: there is no grace to give.
    const atOnce = cause === 'WorkerLost' || cause === 'OOMKilled';
    if (!this.#stopped) {
      this.#stopped = {
        cause,
        at: monotonic(),
        cancelKill: after(this.grant.graceMs, () => this.#destroy(cause)),
      };
      this.#stop.order(cause);
      if (this.#group && !atOnce) signalGroup(this.#group, 'SIGTERM');
      this.output.log('warn', `stopping: ${STOP_MESSAGES[cause]}`);
      this.#instructWatchdog();
      this.supervision.onStop();
    }
    if (atOnce) this.#destroy(cause);
  }

  #execution(): Execution {
    return {
      grant: this.grant,
      stop: this.#stop,
      kill: this.#kill,
      log: this.output.log,
      output: this.output,
      progress: (json) => (this.#progress = json),
      guard: (group) => this.#guard(group),
    };
  }

  /** Work that was told to stop, or ran past a limit unnoticed, has not succeeded. */
  #judge(report: Report): Report {
    const { exitCode } = report;
    const overran = (cause: TimedCause): TimedCause | undefined =>
      monotonic() >= (this.#limits.get(cause)?.at ?? Infinity) ? cause : undefined;
    // A success stands if Redis has not yet given the lease away; a failure was the watchdog's kill.
    const cause =
      this.#stopped?.cause ??
      overran('DeadlineExceeded') ??
      overran('Timeout') ??
      (report.cause && overran('WorkerLost'));
    const judged: Report = cause ? { cause, error: STOP_MESSAGES[cause], exitCode } : report;

    if (exitCode !== undefined && (judged.cause === 'ExitCode' || judged.cause === 'OOMKilled')) {
      judged.action = failureAction(this.grant.failurePolicy, exitCode);
    }
    if (judged.cause && !this.#stopped) {
      const { id: run, attempt } = this.grant;
      this.supervision.logger.warn(
        { run, attempt, cause: judged.cause, error: judged.error },
        'attempt failed',
      );
    }
    return judged;
  }

  #guard(group: number): () => void {
    const { watchdog, memory } = this.supervision;
    const { memoryLimit } = this.grant;
    this.#group = group;
    this.#instructWatchdog();
    if (memoryLimit) memory.watch(group, memoryLimit, () => this.stop('OOMKilled'));
    return () => {
      this.#group = undefined;
      watchdog.release(group);
      memory.release(group);
    };
  }

  #instructWatchdog(): void {
    if (!this.#group) return;
    const limit = (cause: TimedCause): number => this.#limits.get(cause)?.at ?? Infinity;
    const stopAt =
      (this.#stopped?.at ?? Math.min(limit('DeadlineExceeded'), limit('Timeout'))) +
      WATCHDOG_LAG_MS;
    this.supervision.watchdog.watch({
      group: this.#group,
      terminateAt: this.#stopped || stopAt === Infinity ? undefined : stopAt,
      killAt: Math.min(limit('WorkerLost'), stopAt + this.grant.graceMs),
    });
  }

  #destroy(cause: StopCause): void {
    this.#kill.order(cause);
    if (this.#group) signalGroup(this.#group, 'SIGKILL');
  }

  #stopAt(at: number, cause: TimedCause): void {
    if (this.#ended) return;
    this.#limits.get(cause)?.cancel();
    this.#limits.set(cause, { at, cancel: after(at - monotonic(), () => this.stop(cause)) });
    if (at <= monotonic()) this.stop(cause);
  }
}
