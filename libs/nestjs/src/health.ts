import { messageOf } from '#core';
import { describeOverrunning, type Ledger } from '#engine';
import type { Runner } from './runner.js';

type Status = { status: 'up' } | { status: 'down'; message: string };

/** What a health check takes into account. */
export interface CronledgerHealthOptions {
  /** False to stay up while an inline handler runs on past its deadline, as a readiness probe may want. */
  deadlines?: boolean;
}

/** A health indicator, in the shape that `@nestjs/terminus` takes. */
export class CronledgerHealth {
  readonly #ledger: Ledger;
  readonly #runner: Runner;

  /** @internal */
  constructor(ledger: Ledger, runner: Runner) {
    this.#ledger = ledger;
    this.#runner = runner;
  }

  /**
   * Up while Redis answers, this process's producer and worker are getting their work done, and no
   * inline handler is still running past its deadline.
   */
  async check<Key extends string = 'cronledger'>(
    key = 'cronledger' as Key,
    { deadlines = true }: CronledgerHealthOptions = {},
  ): Promise<Record<Key, Status>> {
    const message = await this.#ledger.ping().then(() => this.#fault(deadlines), messageOf);
    const status: Status = message === undefined ? { status: 'up' } : { status: 'down', message };
    return { [key]: status } as Record<Key, Status>;
  }

  #fault(deadlines: boolean): string | undefined {
    const { phase, services, worker } = this.#runner;
    if (phase !== 'started') return `the application is ${phase}`;
    if (!services.every(({ healthy }) => healthy)) return 'work with Redis is not progressing';
    return deadlines && worker?.overrunning.count
      ? describeOverrunning(worker.overrunning)
      : undefined;
  }
}
