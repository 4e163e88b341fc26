import { invalid, quote, type ScheduleInput } from '#core';
import { handle, type Handler, type RunContext } from '#engine';
import { type Marks, marksOf } from './decorators.js';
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
  const seen = new Set<Marks>();

  for (const wrapper of modules.flatMap((module) => [
    ...module.providers.values(),
    ...module.controllers.values(),
  ])) {
    const { instance } = wrapper;
    if (typeof instance !== 'object' || instance === null) continue;
    for (const [method, marks] of marksOf(instance)) {
      const place = `${instance.constructor.name}.${String(method)}`;
      if (seen.has(marks)) continue;
      seen.add(marks);
      if (!wrapper.isDependencyTreeStatic() || wrapper.isTransient)
        throw invalid(
          `${place} needs a provider in the default scope, with no request-scoped dependency`,
        );

      const run = (context: RunContext): unknown => (instance as Methods)[method]?.(context);
      if (marks.job) handlers.push(handle(marks.job, run));
      for (const [name, given] of marks.schedules as [string, ScheduleInput][]) {
        if (schedules.has(name))
          throw invalid(`${place} declares the schedule ${quote(name)} a second time; rename one`);
        const own = (given.job ?? given.command ?? given.http) === undefined;
        schedules.set(name, own ? { ...given, job: marks.job ?? name } : given);
        if (own && !marks.job) handlers.push(handle(name, run));
      }
    }
  }
  return { handlers, schedules: Object.fromEntries(schedules) };
}
