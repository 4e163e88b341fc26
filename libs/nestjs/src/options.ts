import type { Type } from '@nestjs/common';
import { z } from 'zod';
import { type CalendarInput, is, type WindowInput } from '#core';
import {
  alertOptions,
  type AlertOptions,
  connectOptions,
  type ConnectOptions,
  workerOptions,
  type WorkerOptions,
} from '#engine';

/** The options of `startWorker`, with `rootModule` in place of `handlers`. */
export interface CronledgerWorkerOptions extends Omit<WorkerOptions, 'handlers'> {
  /**
   * The file whose default export, or only export, is the application's module. Child processes boot
   * it, so that a handler can be killed at its deadline. Without it, every handler runs inline.
   */
  rootModule?: string | URL;
  /** Functions that wrap every handler, outermost first. They run in the same process as the handler. */
  middleware?: WorkerOptions['middleware'];
}

/** The options of `connect`, and what this process is to do. */
export interface CronledgerOptions extends ConnectOptions {
  /** Who holds the decorators' schedules. Give each application its own. `nestjs` by default. */
  owner?: string;
  /** Take over schedules that another owner holds. */
  adopt?: boolean;
  /** False for a process that is to leave the schedules alone, such as a script. */
  schedules?: boolean;
  /** False for a process that turns no ticks into runs. */
  producer?: boolean;
  /** False for a process that executes nothing. */
  worker?: false | CronledgerWorkerOptions;
  /** Apply the application's global interceptors and exception filters to handlers too. */
  inheritAppConfig?: boolean;
  /** Post alerts to a webhook. */
  alerts?: AlertOptions;
  /** The calendars that the schedules name. */
  calendars?: Record<string, CalendarInput>;
  /** The windows that the schedules name. */
  windows?: Record<string, WindowInput>;
}

/** Options that a function makes from other providers. */
export interface CronledgerAsyncOptions {
  /** The modules that export what is injected. */
  imports?: unknown[];
  /** The tokens of the function's arguments. */
  inject?: unknown[];
  /** Returns the options. */
  useFactory: (...dependencies: never[]) => CronledgerOptions | Promise<CronledgerOptions>;
}

/** A provider that makes the options, for `useClass` or `useExisting`. */
export interface CronledgerOptionsFactory {
  /** Returns the options. */
  createCronledgerOptions(): CronledgerOptions | Promise<CronledgerOptions>;
}

/** Options that a class makes. */
export type CronledgerClassOptions =
  | {
      /** The modules that export what the class injects. */
      imports?: unknown[];
      /** The class of which to make an instance. */
      useClass: Type<CronledgerOptionsFactory>;
    }
  | {
      /** The module that exports the provider. */
      imports?: unknown[];
      /** The class of a provider that exists already. */
      useExisting: Type<CronledgerOptionsFactory>;
    };

const path = z.union([is.text, z.instanceof(URL)], is.expected('the path of a file, or its URL'));

const worker = is.strict({ ...workerOptions.shape, rootModule: z.optional(path) });

const moduleOptions = is.strict({
  ...connectOptions.shape,
  owner: z.optional(is.name),
  adopt: z.optional(is.flag),
  schedules: z.optional(is.flag),
  producer: z.optional(is.flag),
  worker: z.optional(z.unknown()),
  inheritAppConfig: z.optional(is.flag),
  alerts: z.optional(alertOptions),
  calendars: z.optional(z.unknown()),
  windows: z.optional(z.unknown()),
});

export function workerOf(options: CronledgerOptions): CronledgerWorkerOptions {
  return options.worker || {};
}

export function checkOptions(given: CronledgerOptions): void {
  is.parse(moduleOptions, given);
  is.parse(is.strict({ worker }), { worker: workerOf(given) });
}

/** Leaves out what usually comes from the environment, and means nothing on the test clock. */
export function checkTestOptions(given: CronledgerOptions): void {
  const own = Object.entries(given).filter(
    ([name]) => name !== 'alerts' && !(name in connectOptions.shape),
  );
  checkOptions({
    ...Object.fromEntries(own),
    worker: { ...workerOf(given), rootModule: undefined },
  });
}

export function connectionOf(options: CronledgerOptions): ConnectOptions {
  return Object.fromEntries(
    Object.entries(options).filter(([name]) => name in connectOptions.shape),
  );
}
