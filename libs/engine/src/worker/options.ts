import { z } from 'zod';
import {
  allowedBy,
  type Amounts,
  DEFAULT_QUEUE,
  invalid,
  is,
  type Quantities,
  quantities,
  quote,
  SECOND,
  toAmounts,
} from '#core';
import type { WorkerProfile } from '#redis';
import { type Middleware, middlewareList } from '../executors/middleware.js';
import type { Handler, Handlers } from '../handler.js';
import type { HandlerSource } from '../processes/handler-process.js';
import { loadHandlers, modulePath } from './load-handlers.js';
import { QueueNames } from './queue-names.js';

/** The options of `startWorker`. */
export interface WorkerOptions {
  /**
   * The handlers, or the path of a JavaScript or TypeScript module that exports them as default.
   * Only handlers from a module can run with `isolation: process`.
   */
  handlers?: Handlers | string | URL;
  /** Functions that wrap every handler, outermost first. They run in the worker's own process. */
  middleware?: readonly Middleware[];
  /** Whether to execute work that is a `command`. */
  allowCommands?: boolean;
  /** Whether to execute work that is an `http` call. */
  allowHttp?: boolean;
  /** The queues to take runs from. By default, `default` and the queues that the handlers' jobs name. */
  queues?: readonly string[];
  /** How many attempts it makes at once on each queue. 10 by default. */
  concurrency?: number;
  /** What the `resources.requests` of its attempts may add up to. No limit by default. */
  capacity?: Quantities;
  /** How long `stop` lets attempts finish before it stops them and hands them back. 25 by default. */
  shutdownTimeoutSeconds?: number;
  /** How long the worker may be silent before its attempts count as lost. 10 by default. */
  leaseSeconds?: number;
}

export interface WorkerSettings {
  handlers: Map<string, Handler>;
  /** Where a child process gets the handlers from. Without it they can only run inline. */
  module?: HandlerSource;
  middleware: readonly Middleware[];
  allowed: WorkerProfile['allowed'];
  /** The worker also takes those that are added while it runs. */
  queues: QueueNames;
  concurrency: number;
  capacity?: Amounts;
  shutdownTimeoutMs: number;
  leaseMs: number;
}

export const workerOptions = is.strict({
  handlers: z.optional(z.unknown()),
  middleware: z.optional(middlewareList),
  allowCommands: z.optional(is.flag),
  allowHttp: z.optional(is.flag),
  queues: z.optional(z.array(is.queueName, is.expected('a list')).min(1, is.expected('a queue'))),
  concurrency: z.optional(is.wholeNumber(1, 10_000)),
  capacity: z.optional(quantities),
  shutdownTimeoutSeconds: z.optional(is.seconds('zero')),
  leaseSeconds: z.optional(is.wholeNumber(2, 86_400)),
});

/** Checks the options and loads the handlers, without touching Redis. */
export async function workerSettings(
  options: WorkerOptions,
  hosted?: HandlerSource,
): Promise<WorkerSettings> {
  const given = is.parse(workerOptions, options);
  const { concurrency = 10, shutdownTimeoutSeconds = 25, leaseSeconds = 10 } = given;
  const source = options.handlers ?? [];
  const handlers = await loadHandlers(source);
  const module: HandlerSource | undefined =
    typeof source === 'string' || source instanceof URL
      ? { program: 'handler-host', path: modulePath(source) }
      : hosted;

  const jobs = [...handlers.values()].map(({ job }) => job);
  const isolated = jobs.find((job) => job.options.isolation === 'process');
  if (isolated && module === undefined) {
    const fix = 'so its handler must come from a module: pass the path as "handlers"';
    throw invalid(`${quote(isolated.name)} has "isolation: process", ${fix}`, ['handlers']);
  }
  return {
    handlers,
    module,
    middleware: given.middleware ?? [],
    allowed: allowedBy(given),
    queues: new QueueNames(
      given.queues ?? [DEFAULT_QUEUE, ...jobs.flatMap((job) => job.options.queue ?? [])],
    ),
    concurrency,
    capacity: given.capacity && toAmounts(given.capacity),
    shutdownTimeoutMs: shutdownTimeoutSeconds * SECOND,
    leaseMs: leaseSeconds * SECOND,
  };
}
