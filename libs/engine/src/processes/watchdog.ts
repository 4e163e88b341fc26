import { type ChildProcess, spawn } from 'node:child_process';
import { PassThrough, type Writable } from 'node:stream';
import { type Logger, messageOf, SECOND } from '#core';
import { programPath } from './program.js';

/** What to do to a process group, and when on the monotonic clock. It replaces the last order. */
export interface Order {
  group: number;
  terminateAt?: number;
  killAt?: number;
  release?: true;
}

/** The worker's end of programs/watchdog.ts, which is started with the first order at the latest. */
export class Watchdog {
  readonly #orders = new Map<number, Order>();
  /** In the order in which they were asked for, as the answers come. */
  readonly #confirmations: ((confirmed: boolean) => void)[] = [];
  #input: Writable | undefined;
  #closed = false;

  constructor(private readonly logger: Logger) {}

  /** Spares the first attempt the wait for it. */
  start(): void {
    this.#write('');
  }

  /** Whatever the order says, the group is killed if this process ends. */
  watch(order: Order): void {
    this.#orders.set(order.group, order);
    this.#send(order);
  }

  /** Sends what `give` orders in one write, as each write costs the watchdog a wake-up. */
  together<T>(give: () => T): T {
    const input = this.#input;
    input?.cork();
    try {
      return give();
    } finally {
      input?.uncork();
    }
  }

  /** Resolves to true once the orders so far are in force, or to false if the watchdog cannot start. */
  confirm(): Promise<boolean> {
    this.#write('\n');
    return new Promise((resolve) => this.#confirmations.push(resolve));
  }

  release(group: number): void {
    if (this.#orders.delete(group)) this.#send({ group, release: true });
  }

  /** Kills any group that is still watched. */
  close(): void {
    this.#closed = true;
    this.#input?.end();
  }

  #send(order: Order): void {
    this.#write(`${JSON.stringify(order)}\n`);
  }

  #write(text: string): void {
    if (!this.#closed) (this.#input ??= this.#spawn()).write(text);
  }

  #spawn(): Writable {
    // In a session of its own, so that what stops or kills the worker's group does not reach it.
    const child: ChildProcess = spawn(process.execPath, [programPath('watchdog')], {
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
      env: {},
    });
    child.on('error', (error) =>
      this.logger.error({}, `the watchdog cannot start: ${messageOf(error)}`),
    );
    // A process that could not be spawned may have no pipes.
    child.stdout?.on('data', (answers: Buffer) => {
      for (const resolve of this.#confirmations.splice(0, answers.length)) resolve(true);
    });
    child.on('close', (_code, signal) => {
      if (this.#closed) return;
      // One that was killed is replaced in time. One that failed by itself would only fail again.
      if (!signal) for (const resolve of this.#confirmations.splice(0)) resolve(false);
      this.logger.warn({}, 'the watchdog has ended; starting another');
      setTimeout(() => this.#restart(), SECOND / 4).unref();
    });
    this.logger.debug({ watchdogPid: child.pid }, 'started the watchdog');
    return child.stdin?.on('error', () => undefined) ?? new PassThrough().resume();
  }

  #restart(): void {
    this.#input = undefined;
    for (const order of this.#orders.values()) this.#send(order);
    if (this.#confirmations.length > 0) this.#write('\n'.repeat(this.#confirmations.length));
  }
}
