import { messageOf, SECOND } from '#core';
import { isRedisFault, type Partition, relayAll, relayFrom, type Store } from '#redis';
import { Loop } from './support/loop.js';
import { ask } from './upstreams/ask.js';

// A sweep says when an outbox has been left undelivered, so this is only a last resort.
const ASLEEP_MS = 60 * SECOND;

/**
 * For an action of a process that may have no relay running: delivers what follows from it, such as the
 * cancelling of children, before it resolves. If that fails, a worker or a producer does it later.
 */
export async function withRelay<T>(store: Store, action: () => Promise<T>): Promise<T> {
  const senders = new Set<Partition>();
  const note = (partition: Partition): unknown => senders.add(partition);
  store.on('relay', note);
  try {
    return await action();
  } finally {
    store.off('relay', note);
    await relayAll(store, ask, [...senders]).catch(() => undefined);
  }
}

/** Delivers a partition's outboxes whenever a call of this process has added to one, or found one waiting. */
export class Relay {
  readonly #loops = new Map<Partition, Loop>();
  readonly #carrying = new Set<Promise<void>>();

  constructor(private readonly store: Store) {
    store.on('relay', this.#wake);
  }

  async stop(): Promise<void> {
    this.store.off('relay', this.#wake);
    await Promise.all([...this.#loops.values()].map((loop) => loop.stop()));
    await Promise.all(this.#carrying);
  }

  readonly #wake = (partition: Partition): void => {
    const step = async (): Promise<number> => {
      await relayFrom(this.store, partition, ask, this.#follow);
      return ASLEEP_MS;
    };
    const loop = this.#loops.get(partition) ?? new Loop('relay', partition.logger, step);
    this.#loops.set(partition, loop);
    loop.wake();
  };

  /** A delivery that fails stays in its outbox, and is handed out again. */
  readonly #follow = (arrived: Promise<void>): void => {
    const ended = arrived
      .catch((error: unknown) => {
        if (!isRedisFault(error))
          this.store.logger.error({}, `the relay cannot deliver: ${messageOf(error)}; retrying`);
      })
      .finally(() => this.#carrying.delete(ended));
    this.#carrying.add(ended);
  };
}
