import { messageOf } from '#core';
import type { Ledger } from '#engine';
import type { Runner } from './runner.js';

type Status = { status: 'up' } | { status: 'down'; message: string };

/** A health indicator, in the shape that `@nestjs/terminus` takes. */
export class CronledgerHealth {
  readonly #ledger: Ledger;
  readonly #runner: Runner;

  /** @internal */
  constructor(ledger: Ledger, runner: Runner) {
    this.#ledger = ledger;
    this.#runner = runner;
  }

  /** Up while Redis answers, and this process's producer and worker are getting their work done. */
  async check<Key extends string = 'cronledger'>(
    key = 'cronledger' as Key,
  ): Promise<Record<Key, Status>> {
    const message = await this.#ledger.ping().then(() => this.#fault(), messageOf);
    const status: Status = message === undefined ? { status: 'up' } : { status: 'down', message };
    return { [key]: status } as Record<Key, Status>;
  }

  #fault(): string | undefined {
    const { phase, services } = this.#runner;
    if (phase !== 'started') return `the application is ${phase}`;
    return services.every(({ healthy }) => healthy)
      ? undefined
      : 'work with Redis is not progressing';
  }
}
