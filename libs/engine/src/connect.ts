import { destination, pino } from 'pino';
import { z } from 'zod';
import { invalid, is, type Logger } from '#core';
import { Store, type StoreOptions } from '#redis';
import { Ledger } from './ledger.js';
import { logOutcome } from './outcomes.js';

export interface ConnectOptions {
  /** `redis://`, `rediss://` or the path of a socket. `REDIS_URL` by default. */
  redis?: string;
  /** What every key begins with, so that ledgers can share a server. `cronledger` by default. */
  prefix?: string;
  /** A pino logger, or one like it. By default, warnings and errors go to standard error. */
  logger?: Logger;
  /** If Redis is away at first, keep trying rather than reject. Later outages are always waited out. */
  waitForRedis?: boolean;
}

const connectOptions = is.strict({
  redis: z.optional(is.text),
  prefix: z.optional(is.text),
  logger: z.optional(z.custom<Logger>()),
  waitForRedis: z.optional(is.flag),
});

export async function connect(options: ConnectOptions = {}): Promise<Ledger> {
  const {
    redis = process.env.REDIS_URL,
    logger = pino({ name: 'cronledger', level: 'warn' }, destination({ fd: 2, sync: true })),
    ...rest
  } = is.parse(connectOptions, options);
  if (!redis) throw invalid('no server is named; pass a URL here, or set REDIS_URL', ['redis']);
  return openLedger({ ...rest, redis, logger });
}

export async function openLedger(options: Omit<StoreOptions, 'onOutcome'>): Promise<Ledger> {
  const store = await Store.open({
    ...options,
    onOutcome: (outcome) => {
      logOutcome(options.logger, outcome);
    },
  });
  return new Ledger(store);
}
