import type { Logger } from '#core';
import { Store, type StoreOptions } from '#redis';
import { Ledger } from './ledger.js';
import { openTelemetry } from './operations/tracing.js';
import { logOutcome } from './outcomes.js';

type OpenOptions = Omit<StoreOptions, 'logger'> & { logger?: Logger; tracing?: boolean };

export async function openLedger(options: OpenOptions): Promise<Ledger> {
  let { logger } = options;
  if (!logger) {
    const { destination, pino } = await import('pino');
    logger = pino({ name: 'cronledger', level: 'warn' }, destination({ fd: 2, sync: true }));
  }
  const tracing = options.tracing ? await openTelemetry() : undefined;
  const store = await Store.open({ ...options, logger });
  store.on('outcome', (outcome) => logOutcome(logger, outcome));
  return new Ledger(store, tracing);
}
