import { MINUTE, SECOND } from '#core';
import type { Report } from '#redis';
import type { Execution } from '../executors/executor.js';
import { monotonic } from '../support/timer.js';
import { memoryOfGroups, signalGroup } from './group.js';
import { HandlerProcess, type HandlerSource } from './handler-process.js';
import type { Watchdog } from './watchdog.js';

const IDLE_MS = 5 * MINUTE;

// A module that is still loading by then is left to an attempt, whose deadline can end it.
const WARMING_MS = MINUTE;

// With the default drain of 25 s, this still fits the 30 s that a container usually gets to stop.
const CLOSING_MS = 4 * SECOND;

/** Warm processes for isolated handlers. It grows with demand, and shrinks to one when idle. */
export class ProcessPool {
  readonly #all = new Set<HandlerProcess>();
  readonly #idle = new Map<HandlerProcess, NodeJS.Timeout>();
  readonly #warming = new Set<HandlerProcess>();
  readonly #closing = new Set<HandlerProcess>();

  constructor(
    readonly source: HandlerSource,
    private readonly watchdog: Watchdog,
  ) {}

  get idle(): number {
    return this.#idle.size;
  }

  /** Adds one idle process, and resolves to whether it has started. */
  async warm(): Promise<boolean> {
    return this.#idle.has(await this.#warm());
  }

  /** Adds one idle process, and resolves to the jobs that it can handle, or to why it did not start. */
  async probe(): Promise<{ jobs: string[] } | { error: string }> {
    const host = await this.#warm();
    return host.loaded ?? { error: await host.loadFailure() };
  }

  /** Takes a process at once. `around` may make the attempt in it later, or not at all. */
  async run(
    execution: Execution,
    around = (inProcess: () => Promise<Report>): Promise<Report> => inProcess(),
  ): Promise<Report> {
    const host = this.#take(execution.grant.memoryLimit) ?? this.#start();
    const report = await around(() => host.run(execution));
    this.#keep(host);
    return report;
  }

  /** Ends the processes that are not running an attempt. */
  shed(): void {
    for (const host of this.#idle.keys()) this.#retire(host);
    for (const host of this.#warming) this.#kill(host);
  }

  async close(): Promise<void> {
    this.shed();
    await Promise.all([...this.#all].map(({ life }) => life.exited));
  }

  async #warm(): Promise<HandlerProcess> {
    const host = this.#start();
    const timer = setTimeout(() => {
      host.loadError ??= `it was still loading after ${WARMING_MS / SECOND} s`;
      this.#kill(host);
    }, WARMING_MS);
    this.#warming.add(host);
    await host.settled;
    this.#warming.delete(host);
    clearTimeout(timer);
    this.#keep(host);
    return host;
  }

  #start(): HandlerProcess {
    const host = new HandlerProcess(this.source);
    this.#all.add(host);
    if (host.pid !== undefined) this.watchdog.watch({ group: host.pid });
    void host.life.exited.then(() => {
      // After an attempt, that attempt sees to the rest of the group.
      if (this.#idle.has(host) || this.#warming.has(host) || this.#closing.delete(host))
        this.#kill(host);
      this.#all.delete(host);
    });
    return host;
  }

  /** The most recently used, so that spare ones go quiet and are retired. */
  #take(memoryLimit: number | undefined): HandlerProcess | undefined {
    const host = [...this.#idle.keys()].at(-1);
    if (!host?.pid) return undefined;
    this.#leaveIdle(host);
    if (memoryLimit === undefined || !host.used) return host;
    // What earlier attempts left in its heap must not count against this one's limit.
    const held = memoryOfGroups(new Set([host.pid])).get(host.pid) ?? 0;
    if (held < memoryLimit / 2) return host;
    this.#retire(host);
    return this.#take(memoryLimit);
  }

  #keep(host: HandlerProcess): void {
    if (!host.usable || !this.#all.has(host)) return;
    const retire = (): void => {
      if (this.#idle.size > 1) this.#retire(host);
    };
    this.#idle.set(host, setTimeout(retire, IDLE_MS));
  }

  #leaveIdle(host: HandlerProcess): void {
    clearTimeout(this.#idle.get(host));
    this.#idle.delete(host);
  }

  /** Ends a process that is between attempts. One with shutdown hooks gets a short time for them. */
  #retire(host: HandlerProcess): void {
    if (!host.loaded?.closes || host.pid === undefined) {
      this.#kill(host);
      return;
    }
    this.#leaveIdle(host);
    this.#closing.add(host);
    this.watchdog.watch({ group: host.pid, killAt: monotonic() + CLOSING_MS });
    const timer = setTimeout(() => this.#kill(host), CLOSING_MS);
    void host.life.exited.then(() => clearTimeout(timer));
    host.close();
  }

  #kill(host: HandlerProcess): void {
    this.#leaveIdle(host);
    if (host.pid === undefined) return;
    signalGroup(host.pid, 'SIGKILL');
    this.watchdog.release(host.pid);
  }
}
