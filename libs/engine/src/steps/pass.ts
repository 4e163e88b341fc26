import { setImmediate as nextTurn } from 'node:timers/promises';
import { StepPromise } from './step-promise.js';

/** How a step has turned out. One without an `order` is a wait that is not over. */
export interface Settled {
  id: string;
  order?: number;
  /** Gives what its promise resolves to. */
  value?: () => unknown;
  /** For a wait in a race, of which Redis has not been asked yet. */
  ask?: () => Promise<Settled>;
}

interface Finished {
  order: number;
  release: () => Promise<void>;
}

/**
 * One call of a handler, from the top. It decides when each step's promise settles, and when the
 * handler suspends: once it awaits a wait that is not over, and no step is under way. A suspended
 * handler is simply never continued, which is why its `catch` and `finally` see nothing.
 */
export class Pass {
  /** The waits that are not over, once it has suspended. */
  suspendedFor: string[] | undefined;
  readonly #underWay = new Set<Promise<unknown>>();
  readonly #waits = new Map<string, StepPromise>();
  readonly #finished: Finished[] = [];
  readonly #unasked = new Map<StepPromise, () => Promise<Settled>>();
  #asking: Promise<unknown> | undefined;
  #advancing = false;
  #ended = false;

  /** `onSuspend` is also called for each step that is begun afterwards. */
  constructor(private readonly onSuspend: () => void) {}

  /** The promise of a step. After a suspension or the handler's return, `work` is not called. */
  begin(work: (step: StepPromise) => Promise<Settled>): Promise<unknown> {
    if (this.suspendedFor) this.onSuspend();
    if (this.suspendedFor || this.#ended) return new Promise(() => undefined);
    const step = new StepPromise(() => this.#advance());
    void this.#follow(step, work(step));
    return step;
  }

  /** Waits for the steps that the handler has left under way, so that their results are stored. */
  async end(): Promise<void> {
    this.#ended = true;
    await Promise.all(this.#underWay);
  }

  #follow(step: StepPromise, work: Promise<Settled>): Promise<unknown> {
    const { resolve, reject } = step;
    const underWay = work
      .then(({ id, order, value, ask }) => {
        const release = (): Promise<void> => Promise.resolve().then(value).then(resolve, reject);
        if (ask) this.#unasked.set(step, ask);
        else if (order === undefined) this.#waits.set(id, step);
        else this.#finished.push({ order, release });
      }, reject)
      .finally(() => {
        this.#underWay.delete(underWay);
        this.#advance();
      });
    this.#underWay.add(underWay);
    return underWay;
  }

  /** The waits of a race are asked after one at a time, so that a `receive` that loses takes no message. */
  #askNext(): void {
    if (this.#ended || (this.#asking && this.#underWay.has(this.#asking))) return;
    const [step, ask] = [...this.#unasked].find(([{ awaited }]) => awaited) ?? [];
    if (!step || !ask) return;
    this.#unasked.delete(step);
    this.#asking = this.#follow(step, ask());
  }

  #advance(): void {
    if (this.#advancing) return;
    this.#advancing = true;
    void this.#releaseAll();
  }

  /** Steps settle one by one in the order in which they first did, so a race has the same winner in every pass. */
  async #releaseAll(): Promise<void> {
    await nextTurn();
    while (this.#finished.length > 0 && !this.#ended) {
      await this.#finished
        .sort((a, b) => a.order - b.order)
        .shift()
        ?.release();
      await nextTurn();
    }
    this.#advancing = false;
    if (!this.suspendedFor) this.#askNext();
    const isWaiting = [...this.#waits.values()].some(({ awaited }) => awaited);
    if (!isWaiting || this.#underWay.size > 0 || this.#ended || this.suspendedFor) return;
    this.suspendedFor = [...this.#waits].flatMap(([id, { awaited }]) => (awaited ? id : []));
    this.onSuspend();
  }
}
