import { EventEmitter, once } from 'node:events';
import { Redis, type RedisOptions } from 'ioredis';
import { CronledgerError, type Logger, messageOf } from '#core';
import type { Address } from './address.js';

// Together under the 5 s within which a caller hears that Redis is away.
const RECONNECT_WAIT_MS = 1500;
const REPLY_WAIT_MS = 3000;

// Leaves a command line time to start up within those 5 s.
const CONNECT_WAIT_MS = 2500;

const RECONNECTING: RedisOptions = {
  connectTimeout: REPLY_WAIT_MS,
  disconnectTimeout: 0,
  retryStrategy: (times) => Math.min(times * 100, 1000),
  // After a failover the old primary is a replica, and only a new connection finds the new one.
  reconnectOnError: (error) => error.message.includes('READONLY'),
};

/** A connection on which a command is sent once or refused, and never saved up for later. */
export class Connection {
  readonly client: Redis;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #fault: string | undefined;
  #reported: string | undefined;
  #badDatabase = false;
  #logger: Logger | undefined;

  constructor(readonly address: Address) {
    this.client = new Redis(address.target, {
      ...RECONNECTING,
      tls: address.tls,
      commandTimeout: REPLY_WAIT_MS,
      socketTimeout: REPLY_WAIT_MS,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
    });
    // Only messages are kept: ioredis hangs the failed command on its errors, password and all.
    this.client.on('error', (error: NodeJS.ErrnoException & { command?: { name: string } }) => {
      // ioredis would carry on in database 0.
      if (error.command?.name === 'select') this.#badDatabase = true;
      this.#fault = error.message || error.code;
      this.#report();
      this.#changes.emit('change');
    });
    this.client.on('connect', () => (this.#badDatabase = false));
    this.client.on('ready', () => {
      if (this.#badDatabase) return;
      if (this.#reported) this.#logger?.info({ redis: address.shown }, 'connected to Redis');
      this.#fault = this.#reported = undefined;
      this.#changes.emit('change');
    });
  }

  get isReady(): boolean {
    return this.client.status === 'ready' && !this.#badDatabase;
  }

  /** Resolves once connected. Rejects at the first failure, or after a few seconds of silence. */
  async open(): Promise<void> {
    if (!this.isReady && !this.#fault) await this.#nextChange(AbortSignal.timeout(CONNECT_WAIT_MS));
    if (!this.isReady) throw this.unavailable();
  }

  /** From now on, logs when Redis goes away and when it comes back. */
  reportTo(logger: Logger): void {
    this.#logger = logger;
    this.#report();
  }

  async send<T>(command: (client: Redis) => Promise<T>): Promise<T> {
    let patience: AbortSignal | undefined;
    while (!this.isReady) {
      patience ??= AbortSignal.timeout(RECONNECT_WAIT_MS);
      if (patience.aborted) throw this.unavailable();
      await this.#nextChange(patience);
    }
    try {
      return await command(this.client);
    } catch (error) {
      const message = messageOf(error);
      if ((error as Error).name !== 'ReplyError') throw this.unavailable(this.#fault ?? message);
      if (/^(LOADING|BUSY|READONLY|MASTERDOWN)\b/.test(message)) throw this.unavailable(message);
      throw new CronledgerError('RedisRefused', `Redis refused a command: ${message}`);
    }
  }

  /** A connection for BullMQ's workers, which expect commands to wait through an outage. */
  openPatient(): Redis {
    return quiet(
      new Redis(this.address.target, {
        ...RECONNECTING,
        tls: this.address.tls,
        maxRetriesPerRequest: null,
      }),
    );
  }

  unavailable(fault = this.#fault ?? 'no answer'): CronledgerError {
    const message = `cannot reach Redis at ${this.address.shown} (${fault})`;
    return new CronledgerError('RedisUnavailable', message);
  }

  close(): void {
    this.#logger = undefined;
    this.client.disconnect();
  }

  async #nextChange(signal: AbortSignal): Promise<void> {
    await once(this.#changes, 'change', { signal }).catch(() => undefined);
  }

  #report(): void {
    if (!this.#logger || this.#fault === this.#reported) return;
    this.#reported = this.#fault;
    this.#logger.warn({}, `${this.unavailable().message}; retrying`);
  }
}

/** The main connection reports an outage. Without a listener, ioredis would print it for this one too. */
function quiet(client: Redis): Redis {
  // BullMQ blocks on a duplicate, and stops listening to it before it has finished closing.
  const duplicate = client.duplicate.bind(client) as (options?: object) => Redis;
  Object.assign(client, { duplicate: (options?: object) => quiet(duplicate(options)) });
  return client.on('error', () => undefined);
}
