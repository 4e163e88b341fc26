import { Logger } from '@nestjs/common';
import { invalid, quote } from '#core';
import { modulePath, type ProcessPool, type WorkerSettings, workerSettings } from '#engine';
import type { Discovered } from './explorer.js';
import { type CronledgerOptions, workerOf } from './options.js';

const ROOT_MODULE = ['worker', 'rootModule'];

/** The settings of the application's worker, or nothing if it would have nothing to do. */
export async function settingsOf(
  options: CronledgerOptions,
  { handlers, schedules }: Discovered,
): Promise<WorkerSettings | undefined> {
  if (options.worker === false) return undefined;
  const { rootModule, ...worker } = workerOf(options);
  if (rootModule === undefined) checkInline({ handlers, schedules });

  const settings = await workerSettings(
    // The handlers are already within the middleware.
    { ...worker, handlers, middleware: [] },
    rootModule === undefined ? undefined : { program: 'nest-host', path: modulePath(rootModule) },
  );
  if (handlers.length + settings.allowed.length === 0) return undefined;
  for (const { queue } of worker.queues ? [] : Object.values(schedules))
    if (queue) settings.queues.add(queue);
  return settings;
}

function checkInline({ handlers, schedules }: Discovered): void {
  const needOf = (name: string): string =>
    `${quote(name)} has "isolation: process", so a child process must boot its providers; ` +
    "give the path of the file that exports the application's module";
  const isolated = handlers.find(({ job }) => job.options.isolation === 'process');
  if (isolated) throw invalid(needOf(isolated.job.name), ROOT_MODULE);
  // Only a warning, as another application's worker may take the schedule's runs.
  for (const [name, { isolation, job }] of Object.entries(schedules)) {
    const jobName = typeof job === 'string' ? job : job?.name;
    if (isolation === 'process' && handlers.some((own) => own.job.name === jobName))
      new Logger('cronledger').warn(`${ROOT_MODULE.join('.')}: the schedule ${needOf(name)}`);
  }
}

/** Boots the first child, so that a wrong `rootModule` stops the start and does not wait for a run. */
export async function checkRootModule(pool: ProcessPool, { handlers }: Discovered): Promise<void> {
  const { path } = pool.source;
  const refuse = (why: string): Error =>
    invalid(why.startsWith(path) ? why : `${path}: ${why}`, ROOT_MODULE);

  const child = await pool.probe();
  if ('error' in child) throw refuse(child.error);
  const missing = handlers.map(({ job }) => job.name).filter((job) => !child.jobs.includes(job));
  if (missing.length > 0)
    throw refuse(
      `its module has no handler for ${missing.map(quote).join(', ')}; it needs all that this application has`,
    );
}
