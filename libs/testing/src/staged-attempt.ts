import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JobWork, Logger, StopCause } from '#core';
import {
  AttemptOutput,
  callHandler,
  type Handler,
  type StepStore,
  STOP_MESSAGES,
  Stop,
} from '#engine';
import type { Grant, Renewal, Report } from '#redis';

// Of the event loop, from the answer for one step to the request for the next.
const TURNS_BETWEEN_STEPS = 3;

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
  readonly #gone = new Stop();
  /** What its steps are asking of Redis. That takes none of its patience. */
  readonly #requests = new Set<Promise<unknown>>();
  readonly #output: AttemptOutput;
  readonly #limits: [at: number, cause: StopCause][];
  readonly #sleeps = new Set<{ until: number; wake: () => void }>();
  #progress: string | undefined;
  #step: string | false | undefined;
  #patience: NodeJS.Timeout | undefined;
  /** Whether the handler has been given something to do, and is worth waiting for. */
  #busy = true;
  #onRest: (() => void) | undefined;

  constructor(
    readonly grant: Grant,
    handlers: Map<string, Handler>,
    steps: StepStore,
    logger: Logger,
    now: number,
  ) {
    this.#output = new AttemptOutput(logger, grant);
    this.#limits = [
      [now + (grant.deadlineMs ?? Infinity), 'DeadlineExceeded'],
      [now + (grant.timeoutMs ?? Infinity), 'Timeout'],
    ];
    const ask = steps.forAttempt(grant, this.#gone);
    const call: Parameters<typeof callHandler>[2] = {
      grant,
      stop: this.#stop,
      log: this.#output.log,
      progress: (json: string): string => (this.#progress = json),
      enterStep: (name) => (this.#step = name),
      ask: (...request) => this.#follow(ask(...request)),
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
    return { task, token, progress: this.#progress, step: this.#step, output: this.#output.update };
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
    await this.#waitForHandler(patienceMs);
    // One step may have gone to sleep on the clock while another is being stored.
    if (this.#sleeps.size === 0 || this.#step === undefined) return;
    do {
      await Promise.allSettled(this.#requests);
      for (let turn = 0; turn < TURNS_BETWEEN_STEPS; turn++) await nextTurn();
    } while (this.#requests.size > 0);
  }

  #follow<T>(request: Promise<T>): Promise<T> {
    this.#requests.add(request);
    return request.finally(() => {
      this.#requests.delete(request);
      this.#patience?.refresh();
    });
  }

  async #waitForHandler(patienceMs: number): Promise<void> {
    if (!this.#busy || this.report) return;
    this.#patience = setTimeout(() => {
      if (this.#requests.size > 0) return;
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
    clearTimeout(this.#patience);
    this.#patience = undefined;
  }

  #end(report: Report): void {
    const { cause } = this.#stop;
    if (!this.report && !cause && report.cause) this.#output.logFailure(report);
    this.#gone.order('Shutdown');
    this.report ??= cause ? { cause, error: STOP_MESSAGES[cause] } : report;
    this.#idle();
  }

  #idle(): void {
    this.#busy = false;
    this.#onRest?.();
  }
}
