import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, type Redis } from 'ioredis';
import { CronledgerError, isUnavailable, type Logger, messageOf } from '#core';
import type { Address } from './address.js';
import { type Client, createClient } from './clients.js';

// With the wait for a reply, under the 5 s within which a caller hears that Redis is away.
const RECONNECT_WAIT_MS = 1500;

// Leaves a command line time to start up within those 5 s.
const CONNECT_WAIT_MS = 2500;

// How long a command is tried again while its slot moves to another primary.
const RESHARD_WAIT_MS = 4000;
const RESHARD_RETRY_MS = { first: 20, longest: 250 };

// Past its limit, ioredis words any error as a redirection, so only the last error tells.
const SLOT_IS_MOVING = /^(Too many Cluster redirections.*?ReplyError: )?(TRYAGAIN|MOVED|ASK) /;

/** A connection on which a command is sent once or refused, and never saved up for later. */
export class Connection {
  client: Client;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #fault: string | undefined;
  #reported: string | undefined;
  #badDatabase = false;
  #logger: Logger | undefined;

  #probed = false;
  #closed = false;

  constructor(public address: Address) {
    this.client = createClient(address, 'failFast');
    this.#listen();
  }

  /** The primaries, for commands that are about a server and not about a key. */
  get servers(): Redis[] {
    return this.client instanceof Cluster ? this.client.nodes('master') : [this.client];
  }

  #listen(): void {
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
      if (this.#reported) this.#logger?.info({ redis: this.address.shown }, 'connected to Redis');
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
    if (this.#probed || this.address.kind !== 'server') return;
    // Some hosted servers refuse INFO.
    const info = await this.send((client) => client.info('cluster')).catch((error: unknown) => {
      if (isUnavailable(error)) throw error;
      return '';
    });
    this.#probed = true;
    if (!info.includes('cluster_enabled:1')) return;
    this.client.disconnect();
    this.address = { ...this.address, kind: 'cluster' };
    this.client = createClient(this.address, 'failFast');
    this.#listen();
    await this.open();
  }

  /** From now on, logs when Redis goes away and when it comes back. */
  reportTo(logger: Logger): void {
    this.#logger = logger;
    this.#report();
  }

  async send<T>(command: (client: Client) => Promise<T>): Promise<T> {
    if (this.#closed) throw new CronledgerError('Closed', 'this ledger has been closed');
    let patience: AbortSignal | undefined;
    while (!this.isReady) {
      patience ??= AbortSignal.timeout(RECONNECT_WAIT_MS);
      if (patience.aborted) throw this.unavailable();
      await this.#nextChange(patience);
    }
    try {
      return await this.#throughReshard(command);
    } catch (error) {
      const message = messageOf(error);
      if ((error as Error).name !== 'ReplyError') throw this.unavailable(this.#fault ?? message);
      if (/^(LOADING|BUSY|READONLY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|NOREPLICAS)\b/.test(message))
        throw this.unavailable(message);
      throw new CronledgerError('RedisRefused', `Redis refused a command: ${message}`);
    }
  }

  /** A connection for BullMQ's workers, which expect commands to wait through an outage. */
  openRetrying(): Client {
    return quiet(createClient(this.address, 'retrying'));
  }

  unavailable(fault = this.#fault ?? 'no answer'): CronledgerError {
    const message = `cannot reach Redis at ${this.address.shown} (${fault})`;
    return new CronledgerError('RedisUnavailable', message);
  }

  close(): void {
    this.#closed = true;
    this.#logger = undefined;
    this.client.disconnect();
  }

  /** Redis has not run a command that it answers in these ways, so it is safe to send again. */
  async #throughReshard<T>(command: (client: Client) => Promise<T>): Promise<T> {
    const giveUpAt = performance.now() + RESHARD_WAIT_MS;
    // Quick retries from every caller would slow the move that they wait for.
    for (let ms = RESHARD_RETRY_MS.first; ; ms = Math.min(2 * ms, RESHARD_RETRY_MS.longest)) {
      try {
        return await command(this.client);
      } catch (error) {
        if (!SLOT_IS_MOVING.test(messageOf(error)) || performance.now() > giveUpAt) throw error;
        await sleep(ms);
      }
    }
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
function quiet(client: Client): Client {
  // BullMQ blocks on a duplicate, and stops listening to it before it has finished closing.
  const duplicate = client.duplicate.bind(client) as (...options: unknown[]) => Client;
  Object.assign(client, { duplicate: (...options: unknown[]) => quiet(duplicate(...options)) });
  client.on('error', () => undefined);
  return client;
}
