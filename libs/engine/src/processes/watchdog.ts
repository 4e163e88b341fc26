import { spawn } from 'node:child_process';
import type { Writable } from 'node:stream';
import { type Logger, messageOf, SECOND } from '#core';
import { programPath } from './program.js';

/** What to do to a process group, and when on the monotonic clock. It replaces the last order. */
export interface Order {
  group: number;
  terminateAt?: number;
  killAt?: number;
  release?: true;
}

/** The worker's end of programs/watchdog.ts, which is started with the first order. */
export class Watchdog {
  readonly #orders = new Map<number, Order>();
  #input: Writable | undefined;
  #closed = false;

  constructor(private readonly logger: Logger) {}

  /** Whatever the order says, the group is killed if this process ends. */
  watch(order: Order): void {
    this.#orders.set(order.group, order);
    this.#send(order);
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
    if (this.#closed) return;
    (this.#input ??= this.#start()).write(`${JSON.stringify(order)}\n`);
  }

  #start(): Writable {
    // In a session of its own, so that what stops or kills the worker's group does not reach it.
    const child = spawn(process.execPath, [programPath('watchdog')], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: {},
    });
    child.on('error', (error) =>
      this.logger.error({}, `the watchdog cannot start: ${messageOf(error)}`),
    );
    child.on('close', () => {
      if (this.#closed) return;
      this.logger.warn({}, 'the watchdog has ended; starting another');
      setTimeout(() => this.#restart(), SECOND / 4).unref();
    });
    this.logger.debug({ watchdogPid: child.pid }, 'started the watchdog');
    return child.stdin.on('error', () => undefined);
  }

  #restart(): void {
    this.#input = undefined;
    for (const order of this.#orders.values()) this.#send(order);
  }
}
