import { AsyncLocalStorage } from 'node:async_hooks';
import { SECOND } from '#core';

// On Node 20 an AsyncLocalStorage slows every promise in the process, which would add a third to the
// cost of a very short run. So it is off while nothing uses it, and above this many calls a second.
const MAX_RATE = 200;

/** An asynchronous context that only serves to name a mistake, and so may be missing on a busy worker. */
export class SampledContext<Value> {
  readonly #storage = new AsyncLocalStorage<Value>();
  #rate = { second: 0, calls: 0, before: 0 };
  #underWay = 0;

  get value(): Value | undefined {
    return this.#storage.getStore();
  }

  run<T>(value: Value, work: () => Promise<T>): Promise<T> {
    if (!this.#isAffordable()) return work();
    this.#underWay++;
    return this.#storage.run(value, work).finally(() => {
      if (--this.#underWay === 0) this.#storage.disable();
    });
  }

  #isAffordable(): boolean {
    const [second, last] = [Math.floor(performance.now() / SECOND), this.#rate];
    if (second !== last.second)
      this.#rate = { second, calls: 0, before: second === last.second + 1 ? last.calls : 0 };
    return Math.max(++this.#rate.calls, this.#rate.before) <= MAX_RATE;
  }
}
