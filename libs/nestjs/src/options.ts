import { z } from 'zod';
import { type CalendarInput, is, type WindowInput } from '#core';
import {
  alertOptions,
  type AlertOptions,
  connectOptions,
  type ConnectOptions,
  type WorkerOptions,
} from '#engine';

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
  worker?: false | Omit<WorkerOptions, 'handlers'>;
  /** Post alerts to a webhook. */
  alerts?: AlertOptions;
  calendars?: Record<string, CalendarInput>;
  windows?: Record<string, WindowInput>;
}

export interface CronledgerAsyncOptions {
  imports?: unknown[];
  inject?: unknown[];
  useFactory: (...dependencies: never[]) => CronledgerOptions | Promise<CronledgerOptions>;
}

const moduleOptions = is.strict({
  ...connectOptions.shape,
  owner: z.optional(is.name),
  adopt: z.optional(is.flag),
  schedules: z.optional(is.flag),
  producer: z.optional(is.flag),
  worker: z.optional(z.unknown()),
  alerts: z.optional(alertOptions),
  calendars: z.optional(z.unknown()),
  windows: z.optional(z.unknown()),
});

export function checkOptions(given: CronledgerOptions): CronledgerOptions {
  is.parse(moduleOptions, given);
  return given;
}

export function connectionOf(options: CronledgerOptions): ConnectOptions {
  return Object.fromEntries(
    Object.entries(options).filter(([name]) => name in connectOptions.shape),
  );
}
