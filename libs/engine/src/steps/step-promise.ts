/** The steps that a function is to be called for. Only `Promise.race` and `Promise.any` give one to several. */
const races = new WeakMap<object, StepPromise[]>();

/** The promise of a step, which knows whether the handler is waiting for it. */
export class StepPromise extends Promise<unknown> {
  /** False until it is awaited, and again once it has lost a race, as the handler has then moved on. */
  awaited = false;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: unknown) => void;
  readonly #onAwait: () => void;
  readonly #races: StepPromise[][] = [];
  #resolved = false;

  // `await` calls no method of a promise whose `constructor` is Promise, but it does read that, as does
  // `then`. With any other, `Promise.race` would wrap this in a new promise, and so hide the race.
  static {
    void Object.defineProperty(this.prototype, 'constructor', {
      get(this: object): PromiseConstructor {
        if (#onAwait in this) {
          this.awaited = true;
          this.#onAwait();
        }
        return Promise;
      },
    });
  }

  constructor(onAwait: () => void) {
    let settle!: [(value: unknown) => void, (error: unknown) => void];
    super((...given) => (settle = given));
    this.#onAwait = onAwait;
    this.reject = settle[1];
    this.resolve = (value): void => {
      this.#resolved = true;
      for (const race of this.#races) end(race);
      settle[0](value);
    };
  }

  get hasRivals(): boolean {
    return this.#races.some((race) => race.length > 1);
  }

  override then<A = unknown, B = never>(
    onResult?: ((result: unknown) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const next = super.then(onResult, onError);
    if (isResolver(onResult)) {
      const race = races.get(onResult) ?? [];
      races.set(onResult, race);
      this.#races.push(race);
      race.push(this);
      if (race.some((rival) => rival.#resolved)) end(race);
    }
    return next;
  }
}

/** A handler may give its own function to several steps, and still wait for them all. */
function isResolver(callback: unknown): callback is object {
  return (
    typeof callback === 'function' &&
    callback.name === '' &&
    /\[native code]/.test(String(callback))
  );
}

function end(race: StepPromise[]): void {
  for (const rival of race) rival.awaited = false;
}
