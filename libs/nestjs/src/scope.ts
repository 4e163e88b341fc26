import { type Provider, Scope } from '@nestjs/common';
import { type ContextId, ContextIdFactory, type ModuleRef, REQUEST } from '@nestjs/core';
import { Injector } from '@nestjs/core/injector/injector.js';
import type { InstanceWrapper } from '@nestjs/core/injector/instance-wrapper.js';
import type { Module } from '@nestjs/core/injector/module.js';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants.js';
import type { RunContext } from '#engine';
import { CRONLEDGER_RUN } from './tokens.js';

/** A provider, controller or enhancer, and the collection of its module in which Nest keeps it. */
export interface Registered {
  wrapper: InstanceWrapper;
  module: Module;
  collection: 'providers' | 'controllers' | 'injectables';
}

const IS_RUN = Symbol.for('cronledger.nestjs.isRun');

const injector = new Injector();

/** Whether what Nest gives as the request, under `REQUEST` or to a `ContextIdStrategy`, is an attempt's run. */
export function isRun(request: unknown): request is RunContext {
  return IS_RUN in Object(request);
}

export const runProvider: Provider = {
  provide: CRONLEDGER_RUN,
  scope: Scope.REQUEST,
  inject: [REQUEST],
  useFactory: (request: unknown) => (isRun(request) ? request : null),
};

/**
 * A provider's instance or, where each attempt makes its own, an object with its class's prototype.
 * Nest keeps one for a scoped class. What a scoped factory will make is known only from its token.
 */
export function standInFor({ instance, token }: InstanceWrapper): unknown {
  const prototype = (typeof token === 'function' ? token.prototype : undefined) as
    object | undefined;
  return instance ?? (prototype && Object.create(prototype));
}

/** Nest's request scope for one attempt. It is opened only if something in it is needed. */
export class AttemptScope {
  #id: ContextId | undefined;

  constructor(
    private readonly run: RunContext,
    private readonly handler: InstanceWrapper,
    private readonly moduleRef: ModuleRef,
  ) {}

  get id(): ContextId {
    return (this.#id ??= this.#open());
  }

  async resolve<Instance>({ wrapper, module, collection }: Registered): Promise<Instance> {
    const instance = wrapper.instance as Instance;
    if (wrapper.isDependencyTreeStatic() && !wrapper.isTransient) return instance;
    return injector.loadPerContext(instance, module, module[collection], this.id, wrapper);
  }

  #open(): ContextId {
    const { run } = this;
    Object.defineProperty(run, IS_RUN, { value: true });
    // This asks the application's ContextIdStrategy, which is what makes a provider durable.
    const id = ContextIdFactory.getByRequest(run);
    Object.defineProperty(run, REQUEST_CONTEXT_ID, { value: id });
    // A durable provider outlasts the attempt, so it gets the strategy's payload in place of the run.
    const durable = id.getParent && this.handler.isDependencyTreeDurable();
    this.moduleRef.registerRequestByContextId(durable ? id.payload : run, id);
    return id;
  }
}
