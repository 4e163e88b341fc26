import { setTimeout as sleep } from 'node:timers/promises';
import { CronledgerError, type Logger, messageOf, type RunReason, type RunState } from '#core';
import { parseAddress } from './address.js';
import { Connection } from './connection.js';
import { DEFAULT_PREFIX, FORMAT_VERSION, type Keys, keysOf } from './keys.js';
import { Queues, type Repair } from './queues.js';
import { encodeInput, listOf, type LuaList, runScript, type ScriptName } from './scripts.js';

/** A run's outcome, as told to the process whose call recorded it. */
export interface Outcome {
  id: string;
  state: RunState;
  reason?: RunReason;
  count?: number;
  attempts: number;
  durationMs?: number;
}

export interface StoreOptions {
  redis: string;
  prefix?: string;
  logger: Logger;
  onOutcome: (outcome: Outcome) => void;
  /** Keep trying until Redis answers, rather than reject. */
  waitForRedis?: boolean;
  /** Ends that wait. */
  signal?: AbortSignal;
  /** What the scripts take for the time, in place of Redis's clock. */
  clock?: () => number;
  /** For a caller that delivers tickets itself: BullMQ gets no jobs. */
  withoutQueues?: boolean;
}

export interface Reply<Result> {
  now: number;
  result: Result;
}

interface Envelope<Result> extends Reply<Result> {
  storeCreatedAt: string;
  repairs: LuaList<Repair>;
  outcomes: LuaList<Outcome>;
}

const RETRY_MS = 250;

/** One ledger in Redis. Every read and write is one script call, so each is atomic. */
export class Store {
  readonly keys: Keys;
  readonly connection: Connection;
  readonly queues: Queues;
  /** When this process last found the ledger gone, by `performance.now()`. */
  lostAt = -Infinity;
  onLost: (() => void) | undefined;
  readonly #calls = new Set<Promise<unknown>>();
  #createdAt: string | undefined;
  #closed = false;

  private constructor(private readonly options: StoreOptions) {
    this.keys = keysOf(options.prefix ?? DEFAULT_PREFIX);
    this.connection = new Connection(parseAddress(options.redis));
    this.queues = new Queues(this.connection, this.keys.queues);
  }

  /** Connects, and refuses a store whose format this release does not know. */
  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    try {
      await store.#reach();
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  get logger(): Logger {
    return this.options.logger;
  }

  /** Runs a script, then makes the changes to BullMQ that it asks for. */
  async call<Result>(script: ScriptName, input: object = {}): Promise<Reply<Result>> {
    if (this.#closed) throw new CronledgerError('Closed', 'this ledger has been closed');
    const call = this.#call<Result>(script, input);
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }

  async repair(repairs: Repair[], now: number): Promise<void> {
    if (repairs.length === 0 || this.options.withoutQueues) return;
    const [fault] = await this.queues.repair(repairs, now);
    if (fault)
      this.logger.debug({ error: messageOf(fault) }, 'a change to a queue will be retried');
  }

  /** Deletes every key under this store's prefix, which must have no wildcard in it. */
  async erase(): Promise<void> {
    const match = `${this.options.prefix ?? DEFAULT_PREFIX}:*`;
    for await (const keys of this.connection.client.scanStream({
      match,
      count: 1000,
    }) as AsyncIterable<string[]>) {
      if (keys.length > 0) await this.connection.client.unlink(keys);
    }
  }

  /** Lets the calls in flight end first. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#calls);
    await this.queues.close().finally(() => this.connection.close());
  }

  async #reach(): Promise<void> {
    const { waitForRedis, signal, logger } = this.options;
    for (;;) {
      try {
        await this.connection.open();
        await this.call('read-schedules', { names: [] });
        this.connection.reportTo(logger);
        return;
      } catch (error) {
        if (!waitForRedis || !isUnavailable(error)) throw error;
        this.connection.reportTo(logger);
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  }

  async #call<Result>(script: ScriptName, input: object): Promise<Reply<Result>> {
    const { format, base } = this.keys;
    const encoded = encodeInput(input);
    const json = await this.connection
      .send((client) =>
        runScript(client, script, [format, base, String(this.options.clock?.() ?? ''), encoded]),
      )
      .catch(explainFormat);
    const { now, result, storeCreatedAt, repairs, outcomes } = JSON.parse(json) as Envelope<Result>;

    if (storeCreatedAt !== (this.#createdAt ?? storeCreatedAt)) {
      const message = 'Redis has lost the ledger (flushed, or restarted without persistence)';
      this.logger.error(
        {},
        `${message}; schedules that no live process declares must be applied again`,
      );
      this.lostAt = performance.now();
      setImmediate(() => this.onLost?.());
    }
    this.#createdAt = storeCreatedAt;
    for (const outcome of listOf(outcomes)) this.options.onOutcome(outcome);
    await this.repair(listOf(repairs), now);
    return { now, result };
  }
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof CronledgerError && error.code === 'RedisUnavailable';
}

function explainFormat(error: unknown): never {
  const [, version, partitions = ''] = /: FORMAT (\S+) (\S+)/.exec(messageOf(error)) ?? [];
  if (version === undefined) throw error;
  const found =
    version === String(FORMAT_VERSION) ? `${partitions} partitions` : `format version ${version}`;
  throw new CronledgerError(
    'UnsupportedFormat',
    `this store has ${found}, but this release reads format version ${FORMAT_VERSION} ` +
      `with one partition; upgrade cronledger`,
  );
}
