import type { ExceptionFilter, NestInterceptor, Type } from '@nestjs/common';
import { EXCEPTION_FILTERS_METADATA, INTERCEPTORS_METADATA } from '@nestjs/common/constants.js';
import { type ApplicationConfig, ModuleRef } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import { type RunContext, untilSuspended } from '#engine';
import { filterError } from './filters.js';
import { intercept } from './interceptors.js';
import { resultOf } from './result.js';
import { AttemptScope, type Registered, standInFor } from './scope.js';

/** What `getType()` returns in an interceptor or a filter that is called for a handler. */
export type CronledgerContextType = 'cronledger';

type Method = (run: RunContext) => unknown;
type Methods = Record<string | symbol, Method | undefined>;

/** Calls a decorated method for each attempt: in a scope of its own, within its interceptors and filters. */
export class MethodHandler {
  readonly #moduleRef: ModuleRef;
  readonly #type: Type;
  readonly #method: Method | undefined;
  readonly #interceptors: (NestInterceptor | Type<NestInterceptor>)[];
  readonly #filters: (ExceptionFilter | Type<ExceptionFilter>)[];

  constructor(
    private readonly provider: Registered,
    private readonly name: string | symbol,
    /** Given if the application's global interceptors and filters apply. */
    private readonly config: ApplicationConfig | undefined,
  ) {
    const instance = standInFor(provider.wrapper) as Methods;
    this.#moduleRef = provider.module.getProviderByKey<ModuleRef>(ModuleRef).instance;
    this.#type = instance.constructor as Type;
    this.#method = instance[name];
    this.#interceptors = this.#declared(INTERCEPTORS_METADATA);
    this.#filters = this.#declared(EXCEPTION_FILTERS_METADATA);
  }

  readonly run = async (run: RunContext): Promise<unknown> => {
    const { config } = this;
    const scope = new AttemptScope(run, this.provider.wrapper, this.#moduleRef);
    const context = new ExecutionContextHost([run], this.#type, this.#method);
    context.setType('cronledger' satisfies CronledgerContextType);

    // Made first, so that they also see a scoped provider's failure to be made.
    const filters = [
      ...(config?.getGlobalFilters() ?? []),
      ...(await this.#scopedGlobals<ExceptionFilter>(scope, config?.getGlobalRequestFilters())),
      ...(await this.#instances(scope, this.#filters)),
    ];
    try {
      const instance = await scope.resolve<Methods>(this.provider);
      const interceptors = [
        ...(config?.getGlobalInterceptors() ?? []),
        ...(await this.#scopedGlobals<NestInterceptor>(
          scope,
          config?.getGlobalRequestInterceptors(),
        )),
        ...(await this.#instances(scope, this.#interceptors)),
      ];
      // Looked up each time, as a test may have put a spy there.
      return await intercept(interceptors, context, async () =>
        untilSuspended(run, async () => resultOf(await instance[this.name]?.(run), run)),
      );
    } catch (error) {
      return filterError(filters, context, error);
    }
  };

  /** What `@UseInterceptors` or `@UseFilters` lists on the class, and then on the method. */
  #declared<Enhancer>(key: string): Enhancer[] {
    return [this.#type, this.#method].flatMap(
      (target) => ((target && Reflect.getMetadata(key, target)) ?? []) as Enhancer[],
    );
  }

  async #instances<Enhancer extends object>(
    scope: AttemptScope,
    listed: (Enhancer | Type<Enhancer>)[],
  ): Promise<Enhancer[]> {
    const { module } = this.provider;
    const instances: Enhancer[] = [];
    for (const item of listed) {
      const wrapper = typeof item === 'function' && module.injectables.get(item);
      if (wrapper)
        instances.push(await scope.resolve({ wrapper, module, collection: 'injectables' }));
      // Nest registers no enhancers for an instance that comes from `useValue` or `useFactory`.
      else if (typeof item === 'function')
        instances.push(await this.#moduleRef.create(item, scope.id));
      else instances.push(item);
    }
    return instances;
  }

  #scopedGlobals<Enhancer>(
    scope: AttemptScope,
    wrappers: InstanceWrapper[] = [],
  ): Promise<Enhancer[]> {
    return Promise.all(
      wrappers.map((wrapper) => {
        const module = wrapper.host ?? this.provider.module;
        return scope.resolve<Enhancer>({ wrapper, module, collection: 'injectables' });
      }),
    );
  }
}
