import { memoryOfGroups } from './group.js';

const POLL_MS = 100;

/** Looks at the memory of all limited process groups together, ten times a second. */
export class MemoryWatch {
  readonly #limits = new Map<number, { bytes: number; onExceeded: () => void }>();
  #timer: NodeJS.Timeout | undefined;

  watch(group: number, bytes: number, onExceeded: () => void): void {
    this.#limits.set(group, { bytes, onExceeded });
    this.#timer ??= setInterval(() => this.#check(), POLL_MS);
  }

  release(group: number): void {
    this.#limits.delete(group);
    if (this.#limits.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #check(): void {
    const used = memoryOfGroups(new Set(this.#limits.keys()));
    for (const [group, { bytes, onExceeded }] of this.#limits) {
      if ((used.get(group) ?? 0) > bytes) onExceeded();
    }
  }
}
