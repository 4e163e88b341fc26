import { MINUTE } from '#core';
import type { Report } from '#redis';
import type { Execution } from '../executors/executor.js';
import { memoryOfGroups, signalGroup } from './group.js';
import { HandlerProcess } from './handler-process.js';
import type { Watchdog } from './watchdog.js';

const IDLE_MS = 5 * MINUTE;

// A module that is still loading by then is left to an attempt, whose deadline can end it.
const WARMING_MS = MINUTE;

/** Warm processes for isolated handlers. It grows with demand, and shrinks to one when idle. */
export class ProcessPool {
  readonly #all = new Set<HandlerProcess>();
  readonly #idle = new Map<HandlerProcess, NodeJS.Timeout>();
  readonly #warming = new Set<HandlerProcess>();

  constructor(
    private readonly module: string,
    private readonly watchdog: Watchdog,
  ) {}

  get idle(): number {
    return this.#idle.size;
  }

  /** Adds one idle process, and resolves to whether it has started. */
  async warm(): Promise<boolean> {
    const host = this.#start();
    const timer = setTimeout(() => this.#kill(host), WARMING_MS);
    this.#warming.add(host);
    await host.settled;
    this.#warming.delete(host);
    clearTimeout(timer);
    this.#keep(host);
    return this.#idle.has(host);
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
    for (const host of [...this.#idle.keys(), ...this.#warming]) this.#kill(host);
  }

  async close(): Promise<void> {
    this.shed();
    await Promise.all([...this.#all].map(({ life }) => life.exited));
  }

  #start(): HandlerProcess {
    const host = new HandlerProcess(this.module);
    this.#all.add(host);
    this.#tether(host);
    void host.life.exited.then(() => {
      // After an attempt, that attempt sees to the rest of the group.
      if (this.#idle.has(host) || this.#warming.has(host)) this.#kill(host);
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
    this.#kill(host);
    return this.#take(memoryLimit);
  }

  #keep(host: HandlerProcess): void {
    if (!host.usable || !this.#all.has(host)) return;
    this.#tether(host);
    const retire = (): void => {
      if (this.#idle.size > 1) this.#kill(host);
    };
    this.#idle.set(host, setTimeout(retire, IDLE_MS));
  }

  #tether({ pid }: HandlerProcess): void {
    if (pid !== undefined) this.watchdog.watch({ group: pid });
  }

  #leaveIdle(host: HandlerProcess): void {
    clearTimeout(this.#idle.get(host));
    this.#idle.delete(host);
  }

  #kill(host: HandlerProcess): void {
    this.#leaveIdle(host);
    if (host.pid === undefined) return;
    signalGroup(host.pid, 'SIGKILL');
    this.watchdog.release(host.pid);
  }
}
