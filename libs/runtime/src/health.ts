import type { Service } from '#engine';

/** Whether the parts of this process are getting their work done. */
export class Health {
  /** Set once every part has started, as one that has not is not being watched yet. */
  started = false;
  readonly #services: Service[] = [];
  readonly #probes: (() => Promise<unknown>)[] = [];

  watch(service: Service): void {
    this.#services.push(service);
  }

  /** For a part with no work of its own to show: it is ready while `probe` resolves. */
  probe(probe: () => Promise<unknown>): void {
    this.#probes.push(probe);
  }

  get isAlive(): boolean {
    return this.#services.every(({ alive }) => alive);
  }

  async isReady(): Promise<boolean> {
    if (!this.started || !this.#services.every(({ healthy }) => healthy)) return false;
    const results = await Promise.allSettled(this.#probes.map((probe) => probe()));
    return results.every(({ status }) => status === 'fulfilled');
  }
}
