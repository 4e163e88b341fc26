/** The queues that a worker takes. More can be added while it runs. */
export class QueueNames {
  readonly #names: Set<string>;
  #follower: ((name: string) => void) | undefined;

  constructor(names: string[]) {
    this.#names = new Set(names);
  }

  get all(): string[] {
    return [...this.#names];
  }

  add(name: string): void {
    if (this.#names.has(name)) return;
    this.#names.add(name);
    this.#follower?.(name);
  }

  /** Tells the worker of each, now and as they come. */
  follow(take: (name: string) => void): void {
    this.#follower = take;
    for (const name of this.#names) take(name);
  }
}
