import { CronledgerError, invalid, type Logger, quote } from '#core';
import { type Address, parseAddress } from '../../address.js';
import { Connection } from '../../connection.js';
import { FORMAT_VERSION, type Keys } from '../../keys.js';
import { encodeInput, runScript } from '../../scripts/run.js';
import type { InputOf, OutputOf } from '../../scripts/scripts.js';
import type { SourceOverview, SourceScripts } from '../../scripts/source.js';

export interface SourceOptions {
  redis: string;
  /** BullMQ's `prefix` option. */
  prefix: string;
  queue: string;
  logger: Logger;
}

// The prefix that `keysOf` gives the queues of any ledger.
const LEDGER_QUEUE = /:v1:\{\d+\}:queue:/;

/** A BullMQ queue of someone else's, on any server. BullMQ's own classes would write to it as they open. */
export class SourceQueue {
  /** With its prefix. */
  readonly name: string;
  /** Outside the queue's own keys, among which BullMQ would take it for a job's. It has their hash tag. */
  readonly heldKey: string;
  readonly connection: Connection;
  readonly #keys: Keys;

  private constructor(
    private readonly options: SourceOptions,
    private readonly address: Address,
  ) {
    this.name = `${options.prefix}:${options.queue}`;
    this.heldKey = `${options.prefix}:cronledger-move:${options.queue}`;
    const base = `${this.name}:`;
    if (LEDGER_QUEUE.test(base))
      throw invalid(`${quote(this.name)} is a queue of a ledger, whose jobs are runs already`);
    this.#keys = { base, format: `${base}meta`, absent: `${base}cronledger:absent`, queues: base };
    this.connection = new Connection(address);
  }

  /** Connects, and refuses a queue that is not there. */
  static async open(options: SourceOptions): Promise<SourceQueue> {
    const source = new SourceQueue(options, parseAddress(options.redis));
    const { connection } = source;
    try {
      await connection.reach(async () => {
        // A cluster refuses a script whose keys have no hash tag, as those of a wrong prefix may not.
        const isCluster = connection.address.kind === 'cluster';
        if (isCluster && !/^[^{]*\{[^}]+\}/.test(source.name)) throw source.#notFound();
        await source.inspect();
      }, options);
      return source;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  async inspect(): Promise<SourceOverview> {
    const overview = await this.call('source-inspect', {});
    if (!overview) throw this.#notFound();
    return overview;
  }

  async call<Name extends Exclude<keyof SourceScripts, 'import-runs'>>(
    script: Name,
    given: InputOf<Name>,
  ): Promise<OutputOf<Name>> {
    const input = encodeInput({ ...given, heldKey: this.heldKey });
    const call = { keys: this.#keys, input, version: FORMAT_VERSION };
    const [, result] = await this.connection.send((client) =>
      runScript(client, script, { ...call, now: undefined, partitions: undefined }),
    );
    return (JSON.parse(result) as { 0: OutputOf<Name> })[0];
  }

  close(): void {
    this.connection.close();
  }

  #notFound(): CronledgerError {
    const { queue, prefix } = this.options;
    return new CronledgerError(
      'NotFound',
      `Redis at ${this.address.shown} has no BullMQ queue ${quote(queue)} under the prefix ${quote(prefix)}`,
    );
  }
}
