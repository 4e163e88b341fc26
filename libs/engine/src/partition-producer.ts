import { SECOND } from '#core';
import { claim, type Partition, produce, resign } from '#redis';
import { planClaim } from './schedules/plan-claim.js';
import { holdQueueLimits } from './schedules/queue-limits.js';
import { Loop } from './support/loop.js';
import { startSweeper } from './sweeper.js';

// A takeover takes at most these two together, which LOOKAHEAD covers, so no tick is late for it.
const LEASE_MS = 3 * SECOND;
const POLL_MS = 250;

// Each claim says whether there is sweeping or limiting to do, so those loops can sleep.
const ASLEEP_MS = 5 * SECOND;

const SCHEDULES_PER_PASS = 500;

/** A producer's work on one partition, whose lease it may or may not hold. */
export class PartitionProducer {
  readonly loops: Loop[];
  token: string | undefined;
  readonly #sweeper: Loop;
  readonly #limiter: Loop;
  #limiting = false;
  #role: string | undefined;

  constructor(
    private readonly producer: string,
    readonly partition: Partition,
  ) {
    this.#sweeper = startSweeper(partition, ASLEEP_MS);
    this.#limiter = new Loop('producer of windows', partition.logger, () => this.#holdLimits());
    this.loops = [
      new Loop('producer', partition.logger, () => this.#pass()),
      this.#sweeper,
      this.#limiter,
    ];
  }

  async stop(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
    // If this fails, the lease runs out by itself.
    await resign(this.partition, this.producer, this.token).catch(() => undefined);
  }

  async #pass(): Promise<number> {
    const { producer, partition, token } = this;
    const { work, sweep } = await claim(partition, {
      producer,
      token,
      leaseMs: LEASE_MS,
      limit: SCHEDULES_PER_PASS,
    });
    this.token = work?.token;
    this.#announce(work ? 'producing' : 'standing by');
    if (sweep) this.#sweeper.wake();
    if (work?.limits && !this.#limiting) this.#limiter.wake();
    this.#limiting = work?.limits ?? false;
    if (!work) return POLL_MS;
    if (work.schedules.length === 0) return Math.min((work.wakeAt ?? Infinity) - work.now, POLL_MS);
    await produce(partition, work.token, planClaim(work, partition.logger));
    return 0;
  }

  async #holdLimits(): Promise<number> {
    if (!this.token || !this.#limiting) return ASLEEP_MS;
    await holdQueueLimits(this.partition, this.token);
    return SECOND;
  }

  #announce(role: string): void {
    if (role !== this.#role)
      this.partition.logger.info(
        { producer: this.producer, partition: this.partition.index },
        role,
      );
    this.#role = role;
  }
}
