/** The steps that a function is to be called for. Only `Promise.race` and `Promise.any` give one to several. */
const rivals = new WeakMap<object, Set<StepPromise>>();

/** The promise of a step, which knows whether the handler is waiting for it. */
export class StepPromise {
  readonly promise: Promise<unknown>;
  /** False until it is awaited, and again once it has lost a race, as the handler has then moved on. */
  awaited = false;
  reject!: (error: unknown) => void;
  #resolve!: (value: unknown) => void;
  readonly #races: Set<StepPromise>[] = [];

  constructor(onAwait: () => void) {
    const promise = new Promise((...settle) => ([this.#resolve, this.reject] = settle));
    // `await` calls no method of a native promise, but like `then` it reads `constructor`. A subclass
    // would be wrapped in another promise, which hides a race.
    this.promise = Object.defineProperties(promise, {
      constructor: {
        get: (): PromiseConstructor => {
          this.awaited = true;
          onAwait();
          return Promise;
        },
      },
      then: {
        value: (...callbacks: Parameters<typeof promise.then>): Promise<unknown> => {
          if (typeof callbacks[0] === 'function') this.#enterRace(callbacks[0]);
          return Promise.prototype.then.apply(promise, callbacks);
        },
      },
    });
  }

  readonly resolve = (value: unknown): void => {
    for (const race of this.#races) for (const rival of race) rival.awaited = false;
    this.#resolve(value);
  };

  #enterRace(callback: object): void {
    const race = rivals.get(callback) ?? new Set();
    rivals.set(callback, race.add(this));
    this.#races.push(race);
  }
}
