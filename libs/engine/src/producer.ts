import type { Store } from '#redis';
import { Presence } from './operations/presence.js';
import { PartitionProducer } from './partition-producer.js';
import { startPointerSweeper } from './pointer-sweeper.js';
import { Relay } from './relay.js';
import type { Service } from './service.js';
import type { Loop } from './support/loop.js';
import { newProcessId } from './support/process-id.js';
import { startUpgrader } from './upgrader.js';

/**
 * Turns ticks into runs. Any number may run; the holder of a partition's lease works on it and the rest stand by.
 * It keeps no state but its token, and Redis refuses a write under an old one, so a crash or a
 * freeze at any point loses nothing and repeats nothing.
 */
export class Producer implements Service {
  readonly id = newProcessId();
  readonly #partitionProducers: PartitionProducer[];
  readonly #presence: Presence;
  readonly #relay: Relay;
  readonly #upgrader: Loop;
  readonly #pointerSweeper: Loop | undefined;
  #stopping: Promise<void> | undefined;

  constructor(store: Store) {
    this.#partitionProducers = store.partitions.map(
      (partition) => new PartitionProducer(this.id, partition),
    );
    this.#relay = new Relay(store);
    this.#upgrader = startUpgrader(store);
    this.#pointerSweeper = startPointerSweeper(store);
    this.#presence = new Presence(store, this.id, () => ({
      role: 'producer',
      partitions: this.#partitionProducers.flatMap(({ token, partition }) =>
        token ? partition.index : [],
      ),
    }));
  }

  get healthy(): boolean {
    return this.#partitionProducers.every(({ loops }) => loops.every((loop) => loop.progressing));
  }

  get alive(): boolean {
    return this.#partitionProducers.every(({ loops }) => loops.every((loop) => loop.turning));
  }

  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #stop(): Promise<void> {
    const parts = [this.#presence, this.#upgrader, ...this.#partitionProducers];
    await Promise.all([...parts.map((part) => part.stop()), this.#pointerSweeper?.stop()]);
    await this.#relay.stop();
  }
}
