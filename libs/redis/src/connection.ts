import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, type Redis } from 'ioredis';
import { CronledgerError, type Logger, messageOf } from '#core';
import type { Address } from './address.js';
import { backoffMs, outlastFaults } from './backoff.js';
import { type Client, createClient, withDuplicates } from './clients.js';
import { FaultLog } from './fault-log.js';
import { isRedisFault, type RedisFault, refusalIn, unreachable } from './faults.js';

// With the wait for a reply, under the 5 s within which a caller hears that Redis is away.
const RECONNECT_WAIT_MS = 1500;

// Leaves a command line time to start up within those 5 s.
const CONNECT_WAIT_MS = 2500;

// How long a command is tried again while its slot moves to another primary.
const RESHARD_WAIT_MS = 4000;
const RESHARD_RETRY_MS = { first: 20, longest: 250 };

// Past its limit, ioredis words any error as a redirection, so only the last error tells.
const SLOT_IS_MOVING = /^(Too many Cluster redirections.*?ReplyError: )?(TRYAGAIN|MOVED|ASK) /;

const NETWORK_ERROR = /\bE[A-Z_]{4,}\b|timeout|timed out|closed|disconnected/;

// How ioredis fails a command while it still counts itself as connected.
const LOST_COMMAND =
  /^(AbortError|MaxRetriesPerRequestError|ClusterAllFailedError):|: (Command timed out|Socket timeout|Connection (is )?closed|Stream isn't writeable|Cluster is|Too many Cluster redirections|None of startup nodes|Node is disconnected)/;

export interface ReachOptions {
  logger: Logger;
  /** Keep trying until Redis answers, rather than reject. */
  waitForRedis?: boolean;
  /** Ends that wait. */
  signal?: AbortSignal;
}

/** As ioredis emits it. */
interface ClientError extends NodeJS.ErrnoException {
  command?: { name: string };
  lastNodeError?: ClientError | null;
}

/** A connection on which a command is sent once or refused, and never saved up for later. */
export class Connection {
  client: Client;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** Why the client is not connected. */
  #cause: string | undefined;
  /** Why a node of a cluster last failed. The cluster may not need that node. */
  #nodeCause: string | undefined;
  #badDatabase = false;
  #faults: FaultLog | undefined;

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
    this.client.on('error', (error: ClientError) => {
      // ioredis would carry on in database 0.
      if (error.command?.name === 'select') this.#badDatabase = true;
      this.#cause = this.#causeOf(error);
      // A server that is going away fails in several ways, which are one outage.
      const cause = NETWORK_ERROR.test(this.#cause) ? 'network' : this.#cause;
      this.#faults?.disconnected(this.#disconnection(this.#cause), cause);
      this.#changes.emit('change');
    });
    this.client.on('node error', (error: ClientError) => (this.#nodeCause = this.#causeOf(error)));
    this.client.on('connect', () => (this.#badDatabase = false));
    this.client.on('ready', () => {
      if (this.#badDatabase) return;
      this.#cause = undefined;
      this.#changes.emit('change');
    });
  }

  get isReady(): boolean {
    return this.client.status === 'ready' && !this.#badDatabase;
  }

  /**
   * Connects, and resolves to the result of `firstCall`. A server that is loading its data is always
   * waited for, as it is sure to finish.
   */
  async reach<T>(firstCall: () => Promise<T>, options: ReachOptions): Promise<T> {
    const { logger, waitForRedis, signal } = options;
    for (const warning of this.address.warnings) logger.warn({}, warning);
    const attempt = (): Promise<T> => this.#open().then(firstCall);
    const faults = new FaultLog(logger, this.address.shown);
    if (waitForRedis) {
      this.#faults = faults;
      return outlastFaults(attempt, signal);
    }
    for (let failures = 1; ; failures++) {
      try {
        const result = await attempt();
        this.#faults = faults;
        return result;
      } catch (error) {
        if (!isRedisFault(error) || error.kind !== 'loading') throw error;
        faults.disconnected(error, error.kind);
        await sleep(backoffMs(failures), undefined, { signal });
      }
    }
  }

  async send<T>(command: (client: Client) => Promise<T>): Promise<T> {
    if (this.#closed) throw new CronledgerError('Closed', 'this ledger has been closed');
    let patience: AbortSignal | undefined;
    while (!this.isReady) {
      patience ??= AbortSignal.timeout(RECONNECT_WAIT_MS);
      if (patience.aborted) throw this.#giveUp();
      await this.#nextChange(patience);
    }
    try {
      const result = await this.#throughReshard(command);
      this.#faults?.succeeded();
      return result;
    } catch (error) {
      throw this.#explain(error as Error);
    }
  }

  /** A connection for BullMQ's workers, which expect commands to wait through an outage. */
  openRetrying(): Client {
    return quiet(createClient(this.address, 'retrying'));
  }

  close(): void {
    this.#closed = true;
    this.#faults = undefined;
    this.client.disconnect();
  }

  /** Resolves once connected. Rejects at the first failure, or after a few seconds of silence. */
  async #open(): Promise<void> {
    if (!this.isReady && !this.#cause) {
      const change = this.#nextChange(AbortSignal.timeout(CONNECT_WAIT_MS));
      void this.#connect();
      await change;
    }
    if (!this.isReady) throw this.#giveUp();
    if (this.#probed || this.address.kind !== 'server') return;
    const clustered = await this.send(isClusterNode);
    this.#probed = true;
    if (!clustered) return;
    this.client.disconnect();
    this.address = { ...this.address, kind: 'cluster' };
    this.client = createClient(this.address, 'failFast');
    this.#listen();
    await this.#open();
  }

  async #connect(): Promise<void> {
    if (this.address.kind !== 'server') await this.address.tls?.resolveHosts();
    // A failure arrives as an event, and the client goes on trying.
    if (this.client.status === 'wait') await this.client.connect().catch(() => undefined);
  }

  /** Only the message is kept: ioredis hangs the failed command on its errors, password and all. */
  #causeOf(error: ClientError): string {
    const { message, code = 'no answer' } = error.lastNodeError ?? error;
    // A name may have moved to the address at which a node was just refused.
    if (message.includes("does not match certificate's")) void this.address.tls?.resolveHosts();
    // Such a server hangs up before its reason can be read.
    if (this.client.status === 'connect' && ['EPIPE', 'ECONNRESET'].includes(code))
      return `${message}; it may be at maxclients, or expect TLS`;
    return message.replace(/ Retrying from scratch after \d+ms\./, '') || code;
  }

  /** A connection can fail without an error, as one to a cluster with no slots does. */
  #giveUp(): RedisFault {
    const silence = this.address.kind === 'cluster' ? 'no answer, or no slots' : 'no answer';
    const fault = this.#disconnection(this.#cause ?? silence);
    if (!this.#cause) this.#faults?.disconnected(fault, 'network');
    return fault;
  }

  #disconnection(cause: string): RedisFault {
    return refusalIn(this.address.shown, cause) ?? unreachable(this.address.shown, cause);
  }

  #explain(error: Error): Error {
    const message = messageOf(error);
    if (error.name !== 'ReplyError') {
      // A failure of the caller's own code is no outage, and would never pass if it were waited out.
      if (!this.#isAboutConnection(error)) return error;
      const fault = this.#disconnection(this.#cause ?? this.#nodeCause ?? message);
      // A cluster stays connected while any node answers, so no event has told of this.
      if (this.address.kind === 'cluster' && !this.#cause) this.#faults?.refused(fault);
      return fault;
    }
    const fault = refusalIn(this.address.shown, message);
    if (fault) this.#faults?.refused(fault);
    return fault ?? new CronledgerError('RedisRefused', `Redis refused a command: ${message}`);
  }

  #isAboutConnection(error: ClientError): boolean {
    if (!this.isReady || this.#cause || error.message === this.#nodeCause) return true;
    const onSocket = error.syscall !== undefined && error.path === undefined;
    return onSocket || LOST_COMMAND.test(`${error.name}: ${error.message}`);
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
}

/** An ACL may withhold INFO, and a proxy may lack HELLO, so both are asked. */
async function isClusterNode(client: Client): Promise<boolean> {
  const unlessRefused = (error: Error): string => {
    if (error.name !== 'ReplyError') throw error;
    return '';
  };
  const replies = await Promise.all([
    client.info('cluster').catch(unlessRefused),
    client.hello().catch(unlessRefused),
  ]);
  return /cluster_enabled:1|\bmode,cluster\b/.test(replies.join());
}

/** The main connection reports an outage. Without a listener, ioredis would print it for this one too. */
function quiet(client: Client): Client {
  // BullMQ stops listening to its duplicate before that has finished closing.
  return withDuplicates(client, (each) => each.on('error', () => undefined));
}
