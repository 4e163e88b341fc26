import { createHash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { ConnectionOptions } from 'node:tls';
import { CronledgerError, type Logger, messageOf } from '#core';
import { parseAddress } from './address.js';
import { Queues } from './bullmq/queues.js';
import { Connection, type ReachOptions } from './connection.js';
import { DEFAULT_PREFIX, FORMAT_VERSION, type Keys, keysOf } from './keys.js';
import { type Outcome, Partition } from './partition.js';
import { encodeInput, type RawReply, runScript } from './scripts/run.js';
import type { ScriptName } from './scripts/scripts.js';

export interface StoreOptions extends ReachOptions {
  redis: string;
  tls?: ConnectionOptions;
  prefix?: string;
  /** How many a new store gets, and an existing one must have. By default it has its own, or 1. */
  partitions?: number;
  /** What the scripts take for the time, in place of Redis's clock. */
  clock?: () => number;
}

/** What this process has seen happen. */
export interface StoreEvents {
  outcome: [Outcome];
  /** A run's first attempt has started here. */
  start: [{ job: string; queue: string; lateMs: number }];
  /** A partition has an outbox that is waiting to be delivered. */
  relay: [Partition];
  /** Redis no longer has the ledger. */
  lost: [];
}

/** One ledger in Redis: a connection, and the partitions that its schedules and runs are spread over. */
export class Store extends EventEmitter<StoreEvents> {
  readonly connection: Connection;
  readonly prefix: string;
  /** The first partition, which also holds what belongs to the whole ledger. */
  readonly home: Partition;
  readonly partitions: Partition[];
  /** When this process last found the ledger gone, by `performance.now()`. */
  lostAt = -Infinity;
  readonly #calls = new Set<Promise<unknown>>();
  #count: number | undefined;
  #turn = Math.floor(Math.random() * 1000);
  #closed = false;

  private constructor(private readonly options: StoreOptions) {
    super();
    // Each action that is under way may listen.
    this.setMaxListeners(0);
    this.prefix = options.prefix ?? DEFAULT_PREFIX;
    // Refuses a bad prefix before there is a connection to close.
    keysOf(this.prefix);
    this.#count = options.partitions;
    this.connection = new Connection(parseAddress(options.redis, options.tls));
    this.home = this.#partition(0);
    this.partitions = [this.home];
  }

  /** Connects, and refuses a store whose format this release does not know. */
  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    try {
      const { partitions: count } = await store.connection.reach(async () => {
        store.#count ??= await store.#countIfRecordIsLost();
        return store.home.call('read-schedules', { names: [] });
      }, options);
      store.#count = count;
      while (store.partitions.length < count)
        store.partitions.push(store.#partition(store.partitions.length));
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  get logger(): Logger {
    return this.options.logger;
  }

  /** Where a schedule lives. Stored data relies on this hash. */
  partitionOf(name: string): Partition {
    if (this.partitions.length === 1) return this.home;
    return this.#at(createHash('sha1').update(name).digest().readUInt32BE());
  }

  /** The home of an enqueue key or a debounce key; see key-owners.ts. */
  partitionOfKey(job: string, key: string): Partition {
    return this.partitionOf(`${job}:${key}`);
  }

  /** Where a group's enqueued runs live, in whatever queue. */
  partitionOfGroup(name: string): Partition {
    return this.partitionOf(name);
  }

  partitionOfRun(id: string): Partition {
    const index = /^run_([0-9a-f]{2})[0-9a-f]+$/.exec(id)?.[1];
    return index ? this.#at(Number.parseInt(index, 16)) : this.partitionOf(id.replace(/-\d+$/, ''));
  }

  /** Each in turn, for runs that may live anywhere. */
  nextPartition(): Partition {
    return this.#at(this.#turn++);
  }

  /** Deletes every key under this store's prefix, which must have no wildcard in it. */
  async erase(): Promise<void> {
    for (const server of this.connection.servers) {
      for await (const keys of server.scanStream({
        match: `${this.prefix}:*`,
        count: 1000,
      }) as AsyncIterable<string[]>) {
        await Promise.all(keys.map((key) => server.unlink(key)));
      }
    }
  }

  /** Lets the calls in flight end first. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#calls);
    await Promise.all(this.partitions.map(({ queues }) => queues.close())).finally(() =>
      this.connection.close(),
    );
  }

  /** The first partition would be made anew as the only one, and hide the others. */
  async #countIfRecordIsLost(): Promise<number | undefined> {
    const count = await this.connection.send(async (client) =>
      (await client.exists(this.home.keys.format))
        ? null
        : client.hget(keysOf(this.prefix, 1).format, 'partitions'),
    );
    return Number(count) || undefined;
  }

  #at(number: number): Partition {
    return this.partitions[number % this.partitions.length] ?? this.home;
  }

  #partition(index: number): Partition {
    const keys = keysOf(this.prefix, index);
    return new Partition(index, keys, new Queues(this.connection, keys.queues), {
      logger: this.logger,
      run: (...call) => this.#run(...call),
      onOutcome: (outcome) => this.emit('outcome', outcome),
      onRelay: (partition) => this.emit('relay', partition),
      onLost: () => this.#noteLoss(),
    });
  }

  async #run(keys: Keys, script: ScriptName, given: object): Promise<RawReply> {
    if (this.#closed) throw new CronledgerError('Closed', 'this ledger has been closed');
    const input = encodeInput(given);
    // A partition that is used for the first time takes the format of the rest.
    const { version = FORMAT_VERSION } = this.home;
    const call = this.connection.send((client) => {
      const now = this.options.clock?.();
      return runScript(client, script, { keys, input, now, partitions: this.#count, version });
    });
    this.#calls.add(call);
    try {
      return await call;
    } catch (error) {
      return this.#explainFormat(error);
    } finally {
      this.#calls.delete(call);
    }
  }

  #noteLoss(): void {
    const message = 'Redis has lost the ledger (flushed, or restarted without persistence)';
    this.logger.error(
      {},
      `${message}; schedules that no live process declares must be applied again`,
    );
    this.lostAt = performance.now();
    setImmediate(() => this.emit('lost'));
  }

  #explainFormat(error: unknown): never {
    const [, version, partitions = ''] = /: FORMAT (\S+) (\S+)/.exec(messageOf(error)) ?? [];
    if (version === undefined) throw error;
    throw new CronledgerError(
      'UnsupportedFormat',
      Number(version) <= FORMAT_VERSION
        ? `this ledger was created with partitions: ${partitions}, not ${String(this.#count)}, and that cannot change; use another prefix`
        : `this ledger has format version ${version}, but this release reads format versions up to ${FORMAT_VERSION}; upgrade cronledger`,
    );
  }
}
