import { type Amounts, RESOURCE_NAMES } from '#core';
import type { Grant, Offer, TurnResult } from '#redis';
import type { ProcessPool } from '../processes/pool.js';

/** Keeps account of a worker's capacity and warm processes, which all of its queues share. */
export class Resources {
  readonly #granted = new Set<Grant>();
  readonly #awaitingProcess = new Set<Grant>();
  #lastTurn: Promise<unknown> = Promise.resolve();
  #warming = 0;
  /** Each is offered as a process, so that an attempt finds out why it failed. */
  #failedStarts = 0;

  constructor(
    private readonly capacity: Amounts | undefined,
    private readonly pool: ProcessPool | undefined,
    /** Called when there is more for parked runs. */
    private readonly onFree: () => void,
  ) {}

  get offer(): Offer {
    const idle = (this.pool?.idle ?? 0) - this.#awaitingProcess.size;
    const processes = Math.max(idle, 0) + this.#failedStarts;
    return { free: this.#free, processes, warming: this.#warming };
  }

  /** Whether turns go one at a time, so that nothing is offered twice. */
  get serial(): boolean {
    return this.capacity !== undefined || this.pool !== undefined;
  }

  get #free(): Amounts | undefined {
    if (!this.capacity) return undefined;
    const free = { ...this.capacity };
    for (const name of RESOURCE_NAMES) {
      if (free[name] === undefined) continue;
      for (const { requests } of this.#granted) free[name] -= requests?.[name] ?? 0;
    }
    return free;
  }

  /** Makes an offer, and sets aside what the grants need. Each must then be `use`d. */
  offerTo(turn: (offer: Offer) => Promise<TurnResult>): Promise<TurnResult> {
    if (!this.serial) return turn({});
    const next = this.#lastTurn.then(async () => {
      const result = await turn(this.offer);
      for (const grant of result.grants) this.#reserve(grant);
      this.#warming += result.processes;
      return result;
    });
    this.#lastTurn = next.catch(() => undefined);
    return next;
  }

  /** Starts one of the processes that a turn has asked for. */
  async warm(wanted: boolean): Promise<void> {
    if (wanted && !(await this.pool?.warm())) this.#failedStarts++;
    this.#warming--;
    this.onFree();
  }

  /** Runs a granted attempt, which takes its process at once and gives back its share at the end. */
  async use<T>(grant: Grant, attempt: () => Promise<T>): Promise<T> {
    this.#awaitingProcess.delete(grant);
    try {
      return await attempt();
    } finally {
      if (this.#granted.delete(grant)) this.onFree();
    }
  }

  #reserve(grant: Grant): void {
    if (this.capacity && grant.requests) this.#granted.add(grant);
    if (!grant.isolated) return;
    if ((this.pool?.idle ?? 0) <= this.#awaitingProcess.size && this.#failedStarts > 0)
      this.#failedStarts--;
    this.#awaitingProcess.add(grant);
  }
}
