import { AsyncLocalStorage } from 'node:async_hooks';
import type { JobWork, Logger, StopCause } from '#core';
import { AttemptOutput, callHandler, type Handler, STOP_MESSAGES, Stop } from '#engine';
import type { Grant, Renewal, Report } from '#redis';

const current = new AsyncLocalStorage<StagedAttempt>();

/** A handler's call, with its limits on the test's clock. */
export class StagedAttempt {
  /** Set once it has ended. */
  report: Report | undefined;
  /** Set if it has ended while its handler is still running. Resolves when that returns. */
  returned: Promise<unknown> | undefined;
  /** The runs whose results the handler is waiting for. */
  readonly awaited = new Set<string>();
  readonly #call: Promise<void>;
  readonly #stop = new Stop();
  readonly #output: AttemptOutput;
  readonly #limits: [at: number, cause: StopCause][];
  readonly #sleeps = new Set<{ until: number; wake: () => void }>();
  #progress: string | undefined;
  /** Whether the handler has been given something to do, and is worth waiting for. */
  #busy = true;
  #onRest: (() => void) | undefined;

  constructor(
    readonly grant: Grant,
    handlers: Map<string, Handler>,
    logger: Logger,
    now: number,
  ) {
    this.#output = new AttemptOutput(logger, grant);
    this.#limits = [
      [now + (grant.deadlineMs ?? Infinity), 'DeadlineExceeded'],
      [now + (grant.timeoutMs ?? Infinity), 'Timeout'],
    ];
    const call = {
      grant,
      stop: this.#stop,
      log: this.#output.log,
      progress: (json: string): string => (this.#progress = json),
    };
    this.#call = current
      .run(this, callHandler, handlers, grant.work as JobWork, call)
      .then((report) => this.#end(report));
  }

  /** The attempt whose handler is calling. */
  static get current(): StagedAttempt | undefined {
    return current.getStore();
  }

  get renewal(): Renewal {
    const { task, token } = this.grant;
    return { task, token, progress: this.#progress, output: this.#output.update };
  }

  get wakeAt(): number {
    return Math.min(
      ...this.#limits.map(([at]) => at),
      ...[...this.#sleeps].map(({ until }) => until),
    );
  }

  reach(now: number): void {
    const [, cause] = this.#limits.find(([at]) => at <= now) ?? [];
    if (cause) this.stop(cause);
    for (const { until, wake } of this.#sleeps) if (until <= now) wake();
  }

  stop(cause: StopCause): void {
    if (this.report) return;
    this.#busy = true;
    if (!this.#stop.cause) this.#output.logStop(cause);
    this.#stop.order(cause);
    for (const { wake } of this.#sleeps) wake();
  }

  async sleepUntil(until: number): Promise<void> {
    this.#stop.throwIfOrdered();
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        this.#sleeps.delete(sleep);
        this.#busy = true;
        resolve();
      };
      const sleep = { until, wake };
      this.#sleeps.add(sleep);
      this.#idle();
    });
    this.#stop.throwIfOrdered();
  }

  waitFor(id: string): void {
    this.awaited.add(id);
    this.#idle();
  }

  heardOf(id: string): void {
    this.awaited.delete(id);
    this.#busy = true;
  }

  /** Resolves when the handler has ended, is asleep, or has had its share of real time. */
  async rest(patienceMs: number): Promise<void> {
    if (!this.#busy || this.report) return;
    const timer = setTimeout(() => {
      // As in a worker, a handler that ignores its signal is given up on.
      if (this.#stop.cause) {
        this.returned = this.#call;
        this.#end({});
      } else
        process.emitWarning(
          `${this.grant.id} has outlasted "patience", so the test's clock moves on without it`,
        );
      this.#idle();
    }, patienceMs);
    await new Promise<void>((resolve) => (this.#onRest = resolve));
    clearTimeout(timer);
  }

  #end(report: Report): void {
    const { cause } = this.#stop;
    if (!this.report && !cause && report.cause) this.#output.logFailure(report);
    this.report ??= cause ? { cause, error: STOP_MESSAGES[cause] } : report;
    this.#idle();
  }

  #idle(): void {
    this.#busy = false;
    this.#onRest?.();
  }
}
