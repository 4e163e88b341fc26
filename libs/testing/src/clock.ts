import { invalid, is, loadZone, parseInstant, toIso } from '#core';
import type { Stage } from './stage.js';

/** A clock that moves only when it is told to. Durations are text such as `1d`, or milliseconds. */
export interface TestClock {
  /** The time on this clock. `Date.now()` is not faked. */
  now(): Date;
  /** Passes through every tick, retry and deadline on the way. With 0, it runs what is due now. */
  advance(duration: string | number): Promise<void>;
  /** As `advance`, up to a time. Text without an offset is in UTC. */
  advanceTo(time: Date | string): Promise<void>;
  /** Moves on as if every process had been down, and then lets them catch up. */
  jump(duration: string | number): Promise<void>;
  /** For a handler that is to take time on this clock. It rejects if the attempt is stopped. */
  sleep(duration: string | number): Promise<void>;
}

export function instantOf(time: Date | string): number {
  return typeof time === 'string' ? parseInstant(time, loadZone('UTC')).at : time.getTime();
}

export class Clock implements TestClock {
  #moving = false;

  constructor(
    private readonly stage: Stage,
    private readonly time: { now: number },
  ) {}

  now(): Date {
    return new Date(this.time.now);
  }

  async advance(duration: string | number): Promise<void> {
    await this.#move(this.time.now + is.parse(is.duration, duration));
  }

  async advanceTo(time: Date | string): Promise<void> {
    await this.#move(instantOf(is.parse(is.time, time)));
  }

  async jump(duration: string | number): Promise<void> {
    await this.#move(this.time.now + is.parse(is.duration, duration), 'at once');
  }

  async sleep(duration: string | number): Promise<void> {
    await this.stage.sleepUntil(this.time.now + is.parse(is.duration, duration));
  }

  async #move(target: number, atOnce?: 'at once'): Promise<void> {
    if (target < this.time.now) throw invalid(`the clock is already at ${toIso(this.time.now)}`);
    if (this.#moving)
      throw invalid('the clock is already moving; await that first, or use sleep in a handler');
    this.#moving = true;
    try {
      if (atOnce) this.time.now = target;
      for (let next = await this.stage.settle(); next <= target; next = await this.stage.settle())
        this.time.now = next;
      this.time.now = target;
    } finally {
      this.#moving = false;
    }
  }
}
