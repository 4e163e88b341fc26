import { Logger } from '@nestjs/common';
import type { ApplicationConfig, DiscoveryService } from '@nestjs/core';
import { invalid, quote, type ScheduleInput } from '#core';
import { compose, handle, type Handler } from '#engine';
import { metadataOf } from './decorators.js';
import { MethodHandler } from './method-handler.js';
import { type CronledgerOptions, workerOf } from './options.js';
import { type Registered, standInFor } from './scope.js';

export interface Discovered {
  /** Each is within the worker's middleware, so that it runs in whichever process the handler does. */
  handlers: Handler[];
  schedules: Record<string, ScheduleInput>;
}

/** Finds the decorated methods of every provider and controller. */
export class Explorer {
  constructor(
    private readonly discovery: DiscoveryService,
    private readonly config: ApplicationConfig,
    private readonly options: CronledgerOptions,
  ) {}

  explore(): Discovered {
    const config = this.options.inheritAppConfig ? this.config : undefined;
    const { middleware = [] } = workerOf(this.options);
    const handlers: Handler[] = [];
    const schedules = new Map<string, ScheduleInput>();
    const fallbacks: Handler[] = [];

    for (const [instance, provider] of this.#instances()) {
      for (const [method, metadata] of metadataOf(instance)) {
        const place = `${instance.constructor.name}.${String(method)}`;
        const run = compose(middleware, new MethodHandler(provider, method, config).run);
        for (const job of metadata.jobs) handlers.push(handle(job, run));
        for (const [name, given] of metadata.schedules as [string, ScheduleInput][]) {
          if (schedules.has(name))
            throw invalid(
              `${place} declares the schedule ${quote(name)} a second time; rename one`,
            );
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
    if (handlers.length > 0) this.#warnOfGlobals();
    return { handlers, schedules: Object.fromEntries(schedules) };
  }

  /** Either answer would surprise some: they expect them to apply, or wrote them for HTTP alone. */
  #warnOfGlobals(): void {
    const { config, options } = this;
    if (options.inheritAppConfig !== undefined || options.worker === false) return;
    const globals = [
      config.getGlobalInterceptors(),
      config.getGlobalRequestInterceptors(),
      config.getGlobalFilters(),
      config.getGlobalRequestFilters(),
    ];
    if (globals.flat().length === 0) return;
    new Logger('cronledger').warn(
      'global interceptors and exception filters do not apply to handlers; ' +
        'set "inheritAppConfig" to true to apply them, or to false to silence this warning',
    );
  }

  /** One of each class, as a class that two modules provide is one handler. */
  *#instances(): Generator<[object, Registered]> {
    const seen = new Set<unknown>();
    const collections = [
      ['providers', this.discovery.getProviders()],
      ['controllers', this.discovery.getControllers()],
    ] as const;
    for (const [collection, wrappers] of collections) {
      for (const wrapper of wrappers) {
        const { host: module, isAlias } = wrapper;
        const instance = standInFor(wrapper);
        if (!module || isAlias || typeof instance !== 'object' || instance === null) continue;
        if (seen.has(instance.constructor)) continue;
        seen.add(instance.constructor);
        yield [instance, { wrapper, module, collection }];
      }
    }
  }
}
