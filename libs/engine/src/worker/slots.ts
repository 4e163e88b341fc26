/** A worker's concurrency on one queue, which all of that queue's partitions share. */
export class Slots {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(size: number) {
    this.#free = size;
  }

  get free(): number {
    return this.#free;
  }

  /** Takes up to `count`. If there is none, `onFree` is called when there is. */
  take(count: number, onFree?: () => void): number {
    const taken = Math.min(count, this.#free);
    this.#free -= taken;
    if (taken === 0 && onFree) this.#waiting.add(onFree);
    return taken;
  }

  /** Those that have waited hear first, so a busy partition cannot keep the others out. */
  release(count: number): void {
    this.#free += count;
    if (count === 0 || this.#waiting.size === 0) return;
    const waiting = [...this.#waiting];
    this.#waiting.clear();
    for (const onFree of waiting) onFree();
  }
}
