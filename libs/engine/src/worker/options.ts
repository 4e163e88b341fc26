import { z } from 'zod';
import { DEFAULT_QUEUE, is, SECOND } from '#core';
import type { Handler, Handlers } from '../handler.js';
import { loadHandlers } from './load-handlers.js';

export interface WorkerOptions {
  /** The handlers, or the path of a JavaScript or TypeScript module that exports them as default. */
  handlers?: Handlers | string | URL;
  /** Whether to execute schedules that have a `command`. */
  allowCommands?: boolean;
  /** By default, `default` and the queues that the handlers' jobs name. */
  queues?: readonly string[];
  /** Attempts at once, on each queue. 10 by default. */
  concurrency?: number;
  /** How long `stop` lets attempts finish before it stops them and hands them back. 25 by default. */
  shutdownTimeoutSeconds?: number;
  /** How long the worker may be silent before its attempts count as lost. 10 by default. */
  leaseSeconds?: number;
}

export interface WorkerSettings {
  handlers: Map<string, Handler>;
  allowCommands: boolean;
  queues: string[];
  concurrency: number;
  shutdownTimeoutMs: number;
  leaseMs: number;
}

const workerOptions = is.strict({
  handlers: z.optional(z.unknown()),
  allowCommands: z.optional(is.flag),
  queues: z.optional(z.array(is.queueName, is.expected('a list')).min(1, is.expected('a queue'))),
  concurrency: z.optional(is.wholeNumber(1, 10_000)),
  shutdownTimeoutSeconds: z.optional(is.seconds('zero')),
  leaseSeconds: z.optional(is.wholeNumber(2, 86_400)),
});

/** Checks the options and loads the handlers, without touching Redis. */
export async function workerSettings(options: WorkerOptions): Promise<WorkerSettings> {
  const given = is.parse(workerOptions, options);
  const {
    allowCommands = false,
    concurrency = 10,
    shutdownTimeoutSeconds = 25,
    leaseSeconds = 10,
  } = given;
  const handlers = await loadHandlers(options.handlers ?? []);
  const named = [...handlers.values()].flatMap(({ job }) => job.options.queue ?? []);
  return {
    handlers,
    allowCommands,
    queues: [...new Set(given.queues ?? [DEFAULT_QUEUE, ...named])],
    concurrency,
    shutdownTimeoutMs: shutdownTimeoutSeconds * SECOND,
    leaseMs: leaseSeconds * SECOND,
  };
}
