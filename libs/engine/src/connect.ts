import type { ConnectionOptions } from 'node:tls';
import { z } from 'zod';
import { invalid, is, type Logger, MAX_PARTITIONS } from '#core';
import type { Ledger } from './ledger.js';
import { loggerOption, type NestLogger, toLogger } from './logger-option.js';
// It notes the current folder, before the program can leave it.
import './processes/start-folder.js';

const pem = z.union([z.string(), z.instanceof(Buffer)], is.expected('PEM text or a Buffer'));
const pems = z.union([pem, z.array(pem)], is.expected('PEM text or a Buffer, or a list of them'));

// Node checks the rest. An error of ours would show what came, which may be a key.
const tlsOptions = is.strict({
  ca: z.optional(pems),
  cert: z.optional(pems),
  crl: z.optional(pems),
  key: z.optional(z.custom<ConnectionOptions['key']>()),
  pfx: z.optional(z.custom<ConnectionOptions['pfx']>()),
  passphrase: z.optional(z.string('expected text')),
  servername: z.optional(is.text),
  rejectUnauthorized: z.optional(is.flag),
  checkServerIdentity: z.optional(
    z.custom<ConnectionOptions['checkServerIdentity']>(
      (value) => typeof value === 'function',
      is.expected('a function'),
    ),
  ),
  minVersion: z.optional(z.custom<ConnectionOptions['minVersion']>()),
  maxVersion: z.optional(z.custom<ConnectionOptions['maxVersion']>()),
  ciphers: z.optional(is.text),
});

/** The options of `connect`. */
export interface ConnectOptions {
  /** A Redis URL, or the path of a socket. `REDIS_URL` by default. */
  redis?: string;
  /** Options of Node's `tls.connect`, such as `ca`. They turn TLS on, and win over those in the URL. */
  tls?: Pick<ConnectionOptions, keyof typeof tlsOptions.shape>;
  /** What every key begins with, so that ledgers can share a server. `cronledger` by default. */
  prefix?: string;
  /** How many parts a new ledger is spread over, for Redis Cluster. It cannot change. 1 by default. */
  partitions?: number;
  /** A pino logger or one like it, or NestJS's `Logger`. By default, warnings and errors go to standard error. */
  logger?: Logger | NestLogger;
  /** If Redis is away at first, keep trying rather than reject. Later outages are always waited out. */
  waitForRedis?: boolean;
  /** Make OpenTelemetry spans from `enqueue` to each attempt, with the SDK that the process has set up. */
  tracing?: boolean;
}

export const connectOptions = is.strict({
  redis: z.optional(is.text),
  tls: z.optional(tlsOptions),
  prefix: z.optional(is.text),
  partitions: z.optional(is.wholeNumber(1, MAX_PARTITIONS)),
  logger: z.optional(loggerOption),
  tracing: z.optional(is.flag),
  waitForRedis: z.optional(is.flag),
});

/** Connects to Redis and resolves to a ledger. It starts no producer and no worker. */
export async function connect(options: ConnectOptions = {}): Promise<Ledger> {
  const { redis = process.env.REDIS_URL, logger, ...rest } = is.parse(connectOptions, options);
  if (!redis) throw invalid('no server is named; pass a URL here, or set REDIS_URL', ['redis']);
  // Loaded late, so that a process that only defines handlers never pays for BullMQ.
  const { openLedger } = await import('./open.js');
  return openLedger({ ...rest, redis, logger: logger && toLogger(logger) });
}
