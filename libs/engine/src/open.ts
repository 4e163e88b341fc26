import { destination, pino } from 'pino';
import type { Logger } from '#core';
import { Store, type StoreOptions } from '#redis';
import { Ledger } from './ledger.js';
import { logOutcome } from './outcomes.js';

type OpenOptions = Omit<StoreOptions, 'logger' | 'onOutcome'> & { logger?: Logger };

export async function openLedger(options: OpenOptions): Promise<Ledger> {
  const logger: Logger =
    options.logger ??
    pino({ name: 'cronledger', level: 'warn' }, destination({ fd: 2, sync: true }));
  const store = await Store.open({
    ...options,
    logger,
    onOutcome: (outcome) => logOutcome(logger, outcome),
  });
  return new Ledger(store);
}
