import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { floorToSecond, invalid, is, type Logger, SECOND, SILENT } from '#core';
import {
  type Handlers,
  Ledger,
  loadHandlers,
  loggerOption,
  type Middleware,
  middlewareList,
  type NestLogger,
  type Service,
  TEST_WORKER,
  type TestWorker,
  toLogger,
  withMiddleware,
} from '#engine';
import { startScratchRedis, Store } from '#redis';
import { Clock, instantOf, type TestClock } from './clock.js';
import { Stage } from './stage.js';
import { StagedAttempt } from './staged-attempt.js';

/** The options of `createTestLedger`. */
export interface TestLedgerOptions {
  /** Where the clock starts. Text without an offset is in UTC. The present second by default. */
  now?: Date | string;
  /** They run inline, whatever their `isolation`. */
  handlers?: Handlers | string | URL;
  /** Functions that wrap every handler, as for `startWorker`. */
  middleware?: readonly Middleware[];
  /** A server to use, under a prefix of this ledger's own. By default a private one is started. */
  redis?: string;
  /** How much real time a handler gets before the clock moves on without it. `1s` by default. */
  patience?: string | number;
  /** As for `connect`. By default nothing is logged. */
  logger?: Logger | NestLogger;
}

/** A ledger for a test, and the clock that drives it. */
export interface TestLedger extends AsyncDisposable {
  /**
   * Apply, enqueue and read as in production. The clock does the producer's and the worker's part.
   * Under NestJS, override the `Ledger` provider with it.
   */
  ledger: Ledger;
  /** Moves the ledger's time. */
  clock: TestClock;
  /** Leaves nothing behind in Redis. */
  close(): Promise<void>;
}

const testOptions = is.strict({
  now: z.optional(is.time),
  handlers: z.optional(z.custom<Handlers | string | URL>()),
  middleware: z.optional(middlewareList),
  redis: z.optional(is.text),
  patience: z.optional(is.duration),
  logger: z.optional(loggerOption),
});

/** An empty ledger on real Redis and the real scripts, whose time passes only when it is told to. */
export async function createTestLedger(options: TestLedgerOptions = {}): Promise<TestLedger> {
  const {
    now,
    handlers = [],
    middleware = [],
    redis,
    patience = SECOND,
    logger,
  } = is.parse(testOptions, options);
  const time = { now: now === undefined ? floorToSecond(Date.now()) : instantOf(now) };
  const loaded = withMiddleware(await loadHandlers(handlers), middleware);
  const server = redis === undefined ? await startScratchRedis() : { redis, stop: undefined };
  const store = await Store.open({
    redis: server.redis,
    prefix: `cronledger-test-${randomUUID()}`,
    logger: logger ? toLogger(logger) : SILENT,
    clock: () => time.now,
  });
  const ledger = new Ledger(store);
  const result = ledger.runs.awaitResult.bind(ledger.runs);
  ledger.runs.awaitResult = (id, given): Promise<unknown> => {
    StagedAttempt.current?.waitFor(id);
    return result(id, given);
  };
  ledger.startProducer = ledger.startWorker = (): Promise<never> =>
    Promise.reject(
      invalid('a test ledger\'s clock is its producer and its worker; pass "handlers" instead'),
    );
  const stage = new Stage(store, loaded, time, patience);
  let closing: Promise<void> | undefined;

  // A replica's heartbeat runs on real time, so an application's schedules are applied just once.
  const declare = ledger.declare.bind(ledger);
  ledger.declare = async (...given): Promise<Service> => {
    await (await declare(...given)).stop();
    return serviceOf(() => Promise.resolve());
  };
  const startWorker: TestWorker = (added) => {
    const remove = stage.addHandlers(withMiddleware(added, middleware));
    return serviceOf(() => closing ?? remove());
  };
  Object.defineProperty(ledger, TEST_WORKER, { value: startWorker });

  const end = async (): Promise<void> => {
    stage.clear();
    if (!server.stop) await store.erase();
    await ledger.close();
    await server.stop?.();
  };
  const close = (): Promise<void> => (closing ??= end());
  return { ledger, clock: new Clock(stage, time), close, [Symbol.asyncDispose]: close };
}

function serviceOf(stop: () => Promise<void>): Service {
  return { id: 'test', healthy: true, alive: true, stop };
}
