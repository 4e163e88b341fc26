import { invalid, quote, type ScheduleInput } from '#core';
import { handle, type Handler, type RunContext } from '#engine';
import { metadataOf } from './decorators.js';
import type { HostModule } from './host.js';

export interface Discovered {
  handlers: Handler[];
  schedules: Record<string, ScheduleInput>;
}

type Methods = Record<string | symbol, ((run: RunContext) => unknown) | undefined>;

/** Finds the decorated methods of every provider and controller. */
export function discover(modules: HostModule[]): Discovered {
  const handlers: Handler[] = [];
  const schedules = new Map<string, ScheduleInput>();
  // A class that two modules provide is one handler.
  const seen = new Set<unknown>();
  const fallbacks: Handler[] = [];

  for (const wrapper of modules.flatMap((module) => [
    ...module.providers.values(),
    ...module.controllers.values(),
  ])) {
    const { instance } = wrapper;
    if (typeof instance !== 'object' || instance === null || seen.has(instance.constructor))
      continue;
    seen.add(instance.constructor);
    for (const [method, metadata] of metadataOf(instance)) {
      const place = `${instance.constructor.name}.${String(method)}`;
      if (!wrapper.isDependencyTreeStatic() || wrapper.isTransient)
        throw invalid(
          `${place} needs a provider in the default scope, with no request-scoped dependency`,
        );

      const run = (context: RunContext): unknown => (instance as Methods)[method]?.(context);
      for (const job of metadata.jobs) handlers.push(handle(job, run));
      for (const [name, given] of metadata.schedules as [string, ScheduleInput][]) {
        if (schedules.has(name))
          throw invalid(`${place} declares the schedule ${quote(name)} a second time; rename one`);
        const own = (given.job ?? given.command ?? given.http) === undefined;
        schedules.set(name, own ? { ...given, job: metadata.jobs[0] ?? name } : given);
        if (own && metadata.jobs.length === 0) handlers.push(handle(name, run));
        else if (given.job !== undefined && metadata.jobs.length === 0)
          fallbacks.push(handle(given.job, run));
      }
    }
  }
  for (const fallback of fallbacks)
    if (!handlers.some(({ job }) => job.name === fallback.job.name)) handlers.push(fallback);
  return { handlers, schedules: Object.fromEntries(schedules) };
}
