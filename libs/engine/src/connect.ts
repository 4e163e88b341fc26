import { z } from 'zod';
import { invalid, is, type Logger, MAX_PARTITIONS } from '#core';
import type { Ledger } from './ledger.js';

export interface ConnectOptions {
  /** A URL, or the path of a socket. `REDIS_URL` by default. */
  redis?: string;
  /** What every key begins with, so that ledgers can share a server. `cronledger` by default. */
  prefix?: string;
  /** How many parts a new ledger is spread over, for Redis Cluster. It cannot change. 1 by default. */
  partitions?: number;
  /** A pino logger, or one like it. By default, warnings and errors go to standard error. */
  logger?: Logger;
  /** If Redis is away at first, keep trying rather than reject. Later outages are always waited out. */
  waitForRedis?: boolean;
  /** Make OpenTelemetry spans from `enqueue` to each attempt, with the SDK that the process has set up. */
  tracing?: boolean;
}

export const connectOptions = is.strict({
  redis: z.optional(is.text),
  prefix: z.optional(is.text),
  partitions: z.optional(is.wholeNumber(1, MAX_PARTITIONS)),
  logger: z.optional(z.custom<Logger>()),
  tracing: z.optional(is.flag),
  waitForRedis: z.optional(is.flag),
});

export async function connect(options: ConnectOptions = {}): Promise<Ledger> {
  const { redis = process.env.REDIS_URL, ...rest } = is.parse(connectOptions, options);
  if (!redis) throw invalid('no server is named; pass a URL here, or set REDIS_URL', ['redis']);
  // Loaded late, so that a process that only defines handlers never pays for BullMQ.
  const { openLedger } = await import('./open.js');
  return openLedger({ ...rest, redis });
}
