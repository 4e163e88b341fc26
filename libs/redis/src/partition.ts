import { randomUUID } from 'node:crypto';
import { type Logger, messageOf, type RunReason, type RunState } from '#core';
import type { Keys } from './keys.js';
import type { Queues, Repair } from './queues.js';
import { listOf, type LuaList, type ScriptName } from './scripts.js';

/** A run's outcome, as told to the process whose call recorded it. */
export interface Outcome {
  id: string;
  job?: string;
  kind?: string;
  queue: string;
  state: RunState;
  reason?: RunReason;
  count?: number;
  attempts: number;
  durationMs?: number;
}

export interface Reply<Result> {
  now: number;
  result: Result;
}

/** See `reply` in prelude.lua. */
export interface Envelope<Result> extends Reply<Result> {
  createdAt: string;
  partitions: number;
  repairs: LuaList<Repair>;
  outcomes: LuaList<Outcome>;
}

/** What a partition needs of its store. */
export interface Host {
  logger: Logger;
  run: <Result>(keys: Keys, script: ScriptName, input: object) => Promise<Envelope<Result>>;
  /** Keeps the connection open until a call has ended. */
  track: <T>(call: () => Promise<T>) => Promise<T>;
  onOutcome: (outcome: Outcome) => void;
  onLost: () => void;
  withoutQueues: boolean;
}

/**
 * The part of a ledger that shares one hash tag: some schedules, with their runs and their own
 * queues. Every read and write is one script call, so each is atomic.
 */
export class Partition {
  #createdAt: string | undefined;

  constructor(
    readonly index: number,
    readonly keys: Keys,
    readonly queues: Queues,
    private readonly host: Host,
  ) {}

  get logger(): Logger {
    return this.host.logger;
  }

  /** Runs a script, then makes the changes to BullMQ that it asks for. */
  call<Result>(
    script: ScriptName,
    input: object = {},
  ): Promise<Reply<Result> & { partitions: number }> {
    return this.host.track(async () => {
      const { now, result, createdAt, partitions, repairs, outcomes } = await this.host.run<Result>(
        this.keys,
        script,
        input,
      );
      if (createdAt !== (this.#createdAt ?? createdAt)) this.host.onLost();
      this.#createdAt = createdAt;
      for (const outcome of listOf(outcomes)) this.host.onOutcome(outcome);
      await this.repair(listOf(repairs), now);
      return { now, result, partitions };
    });
  }

  async repair(repairs: Repair[], now: number): Promise<void> {
    if (repairs.length === 0 || this.host.withoutQueues) return;
    const [fault] = await this.queues.repair(repairs, now);
    if (fault)
      this.logger.debug({ error: messageOf(fault) }, 'a change to a queue will be retried');
  }

  /** The id of a run that is not a tick's own. It begins with this partition, and has no hyphen. */
  newRunId(): string {
    // Random digits of a UUID, which Node draws from a pool; randomBytes asks the system each time.
    const uuid = randomUUID();
    return `run_${this.index.toString(16).padStart(2, '0')}${uuid.slice(0, 6)}${uuid.slice(-12)}`;
  }
}
