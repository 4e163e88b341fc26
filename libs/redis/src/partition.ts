import { randomUUID } from 'node:crypto';
import type { Logger, RunReason, RunState } from '#core';
import type { Queues } from './bullmq/queues.js';
import { type Damage, logDamage } from './damage.js';
import type { Keys } from './keys.js';
import { type Digits, listOf, type LuaList } from './scripts/lua-list.js';
import type { RawReply } from './scripts/run.js';
import type { InputOf, OutputOf, ScriptName } from './scripts/scripts.js';

/** A run's outcome, as told to the process whose call recorded it. */
export interface Outcome {
  id: string;
  /** Its job, or else its kind of work. */
  job: string;
  queue: string;
  state: RunState;
  reason?: RunReason;
  count?: number;
  attempts: number;
  durationMs?: number;
  /** For the log line of a run that has failed. */
  failure?: { schedule?: string; labels?: Record<string, string>; error?: string };
}

/** See model/history.lua. */
type EncodedOutcome = [
  id: string,
  job: string,
  queue: string,
  state: RunState,
  reason: RunReason | false,
  attempts: Digits,
  durationMs: Digits | false,
  count?: number,
  failure?: Outcome['failure'],
];

export interface Reply<Result> {
  now: number;
  result: Result;
}

/** See storage/script.lua. */
interface Envelope {
  now: number;
  version: number;
  createdAt: string;
  partitions: number;
  outcomes: LuaList<EncodedOutcome>;
  relay?: true;
  damage: LuaList<Damage>;
}

/** What a partition needs of its store. */
export interface Host {
  logger: Logger;
  run: (keys: Keys, script: ScriptName, input: object) => Promise<RawReply>;
  onOutcome: (outcome: Outcome) => void;
  onRelay: (partition: Partition) => void;
  onLost: () => void;
}

/**
 * The part of a ledger that shares one hash tag: some schedules, with their runs and their own
 * queues. Every read and write is one script call, so each is atomic.
 */
export class Partition {
  /** Its format version, as of the latest call. */
  version: number | undefined;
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

  async call<Name extends ScriptName>(
    script: Name,
    input: InputOf<Name>,
  ): Promise<Reply<OutputOf<Name>> & { partitions: number; relay: boolean; damage: Damage[] }> {
    const reply = await this.host.run(this.keys, script, input);
    const envelope = JSON.parse(reply[0]) as Envelope;
    const { now, version, createdAt, partitions, outcomes } = envelope;
    if (createdAt !== (this.#createdAt ?? createdAt)) this.host.onLost();
    this.#createdAt = createdAt;
    this.version = version;
    for (const outcome of listOf(outcomes)) this.host.onOutcome(decodeOutcome(outcome));
    if (envelope.relay) this.host.onRelay(this);
    const damage = listOf(envelope.damage);
    // A repair tells its own caller.
    if (script !== 'repair') logDamage(this.logger, this.index, damage);
    const { 0: result } = JSON.parse(reply[1]) as { 0: OutputOf<Name> };
    return { now, result, partitions, relay: envelope.relay ?? false, damage };
  }

  /** The id of a run that is not a tick's own. It begins with this partition, and has no hyphen. */
  newRunId(): string {
    // Random digits of a UUID, which Node draws from a pool; randomBytes asks the system each time.
    const uuid = randomUUID();
    return `run_${this.index.toString(16).padStart(2, '0')}${uuid.slice(0, 6)}${uuid.slice(-12)}`;
  }
}

function decodeOutcome([
  id,
  job,
  queue,
  state,
  reason,
  attempts,
  ms,
  count,
  failure,
]: EncodedOutcome): Outcome {
  const durationMs = ms === false ? undefined : Number(ms);
  return {
    id,
    job,
    queue,
    state,
    reason: reason || undefined,
    attempts: Number(attempts),
    durationMs,
    count,
    failure,
  };
}
