import { failureAction, type Logger, MINUTE, type StopCause } from '#core';
import type { Grant, Lease, Renewal, Report } from '#redis';
import { type Executed, type Execution, failure, type Guard } from '../executors/executor.js';
import { Stop, STOP_MESSAGES } from '../executors/stop.js';
import { describeThrown } from '../executors/thrown.js';
import { signalGroup } from '../processes/group.js';
import type { MemoryWatch } from '../processes/memory-watch.js';
import type { Watchdog } from '../processes/watchdog.js';
import type { AskWorker } from '../steps/requests.js';
import type { StepStore } from '../steps/step-store.js';
import { after, monotonic } from '../support/timer.js';
import { AttemptOutput } from './attempt-output.js';

export interface Supervision {
  logger: Logger;
  watchdog: Watchdog;
  memory: MemoryWatch;
  steps: StepStore;
  /** Tells the ledger at once, as the work may take its whole grace period to end. */
  onStop: () => void;
}

type TimedCause = 'DeadlineExceeded' | 'Timeout' | 'WorkerLost';

// The watchdog waits this much longer, so that it acts only when the worker has failed to.
const WATCHDOG_LAG_MS = 250;

// A worker that is stopped later than this after an uncaught error has some other reason.
const SUSPICION_MS = MINUTE;

const NO_WATCHDOG = failure('Error', "it was not started, as the worker's watchdog cannot start");

/** Holds one attempt to its deadline, timeout, lease and memory limit, whatever its kind of work. */
export class LiveAttempt {
  readonly output: AttemptOutput;
  /** Set if it has ended while its handler is still running. Resolves when that returns. */
  returned: Promise<unknown> | undefined;
  readonly #stop = new Stop();
  readonly #kill = new Stop();
  readonly #limits = new Map<TimedCause, { at: number; cancel: () => void }>();
  #stopped: { cause: StopCause; at: number; cancelKill: () => void } | undefined;
  /** What it reports in place of `Shutdown`, as handing it back for free could then go on for ever. */
  #fault: Report | undefined;
  #suspicion: { at: number; report: Report; certain: boolean } | undefined;
  #group: number | undefined;
  #progress: string | undefined;
  #step: string | false | undefined;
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

  /** Whether its handler runs in this process. */
  get inline(): boolean {
    return 'job' in this.grant.work && !this.grant.isolated;
  }

  get renewal(): Renewal {
    return {
      task: this.grant.task,
      token: this.grant.token,
      stopping: this.#faulted ? undefined : this.#stopped?.cause,
      progress: this.#progress,
      step: this.#step,
      output: this.output.update,
    };
  }

  get #faulted(): Report | undefined {
    return this.#stopped?.cause === 'Shutdown' ? this.#fault : undefined;
  }

  /** `until` is on the monotonic clock, and earlier than Redis would let the lease run out. */
  trustLeaseUntil(until: number): void {
    this.#stopAt(until, 'WorkerLost');
    this.#instructWatchdog();
  }

  async run(execute: (execution: Execution) => Promise<Executed>): Promise<Lease & Report> {
    const executed: Executed = this.#stopped
      ? {}
      : await execute(this.#execution()).catch((error: unknown) =>
          failure('Error', describeThrown(error)),
        );
    this.#ended = true;
    this.returned = executed.returned;
    this.#stopped?.cancelKill();
    for (const { cancel } of this.#limits.values()) cancel();
    const report = this.#judge(executed);
    const { task, token } = this.grant;
    return {
      task,
      token,
      progress: this.#progress,
      output: this.output.update,
      step: this.#step,
      ...report,
    };
  }

  /** Notes an error that nothing caught, and that its handler has caused or may have. */
  suspect(error: string, certain: boolean): void {
    if (this.#stopped || (this.#suspicion?.certain && !certain)) return;
    const prefix = certain ? 'Uncaught' : 'the worker stopped for an error of unknown origin:';
    this.#suspicion = { at: monotonic(), report: failure('Error', `${prefix} ${error}`), certain };
  }

  /** Its worker is stopping. It fails now if it is to blame, and if it may be, when it is cut off. */
  drain(): void {
    const suspicion = this.#suspicion;
    if (!suspicion || monotonic() - suspicion.at > SUSPICION_MS) return;
    this.#fault ??= suspicion.report;
    if (suspicion.certain) this.#fail(suspicion.report);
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
      if (!this.#faulted) this.output.logStop(cause);
      this.#instructWatchdog();
      this.supervision.onStop();
    }
    if (atOnce) this.#destroy(cause);
  }

  /** Ends the grace period of an attempt that has been told to stop. */
  kill(): void {
    if (this.#stopped) this.#destroy(this.#stopped.cause);
  }

  #fail(report: Report): void {
    if (this.#stopped) return;
    this.#fault = report;
    this.stop('Shutdown');
  }

  #execution(): Execution {
    let ask: AskWorker | undefined;
    return {
      grant: this.grant,
      stop: this.#stop,
      kill: this.#kill,
      log: this.output.log,
      output: this.output,
      progress: (json) => (this.#progress = json),
      enterStep: (name): void => {
        // A step that is cut off is the one to show.
        if (!this.#stopped) this.#step = name;
        if (name !== false) this.#stopIfOverdue();
      },
      ask: (...request) =>
        (ask ??= this.supervision.steps.forAttempt(this.grant, this.#kill))(...request),
      guard: (group) => this.#guard(group),
    };
  }

  /** Work that was told to stop, or ran past a limit unnoticed, has not succeeded. */
  #judge(report: Report): Report {
    const { exitCode } = report;
    // A success stands if Redis has not yet given the lease away; a failure was the watchdog's kill.
    const cause =
      this.#stopped?.cause ??
      this.#overran('DeadlineExceeded') ??
      this.#overran('Timeout') ??
      (report.cause && this.#overran('WorkerLost'));
    const judged: Report =
      this.#faulted ?? (cause ? { cause, error: STOP_MESSAGES[cause], exitCode } : report);

    if (exitCode !== undefined && (judged.cause === 'ExitCode' || judged.cause === 'OOMKilled')) {
      judged.action = failureAction(this.grant.failurePolicy, exitCode);
    }
    if (judged.cause && (!this.#stopped || this.#faulted)) this.output.logFailure(judged);
    return judged;
  }

  #overran(cause: TimedCause): TimedCause | undefined {
    return monotonic() >= (this.#limits.get(cause)?.at ?? Infinity) ? cause : undefined;
  }

  #guard(group: number): Guard {
    const { watchdog, memory } = this.supervision;
    const { memoryLimit } = this.grant;
    this.#group = group;
    const ready = watchdog.together(() => {
      this.#instructWatchdog();
      return this.#supervised();
    });
    if (memoryLimit) memory.watch(group, memoryLimit, () => this.stop('OOMKilled'));
    return {
      ready,
      release: (livesOn): void => {
        this.#group = undefined;
        if (livesOn) watchdog.watch({ group });
        else watchdog.release(group);
        memory.release(group);
      },
    };
  }

  async #supervised(): Promise<void> {
    const confirmed = await Promise.race([this.supervision.watchdog.confirm(), this.#stop.ordered]);
    if (!confirmed) this.#fail(NO_WATCHDOG);
    this.#stopIfOverdue();
  }

  /** After a freeze, other work can come before a timer that is overdue. */
  #stopIfOverdue(): void {
    for (const cause of this.#limits.keys()) if (this.#overran(cause)) this.stop(cause);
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
