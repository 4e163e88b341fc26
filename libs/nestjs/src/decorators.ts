// Decorators only record what they were given. explorer.ts finds the providers.
import { Inject } from '@nestjs/common';
import { type Job, type ScheduleInput, toJob } from '#core';
import type { RunContext, Typed } from '#engine';
import { CRONLEDGER_RUN } from './tokens.js';

export interface MethodMetadata {
  jobs: Job[];
  schedules: [name: string, input: object][];
}

type Methods = Map<string | symbol, MethodMetadata>;

/** A decorator for a method that takes a run with this payload. */
export type HandlerDecorator<Payload> = <Method extends (run: RunContext<Payload>) => unknown>(
  prototype: object,
  method: string | symbol,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

// Kept on the prototype by name, not on the function, as another decorator may wrap the method.
const METHODS = 'cronledger:methods';

function ownMethods(prototype: object): Methods {
  return (Reflect.getOwnMetadata(METHODS, prototype) ?? new Map()) as Methods;
}

function metadataOn(prototype: object, method: string | symbol): MethodMetadata {
  const methods = ownMethods(prototype);
  const found = methods.get(method) ?? { jobs: [], schedules: [] };
  Reflect.defineMetadata(METHODS, methods.set(method, found), prototype);
  return found;
}

/** The decorated methods of an instance, inherited ones included. */
export function metadataOf(instance: object): Methods {
  const prototype = Object.getPrototypeOf(instance) as object | null;
  return new Map([...(prototype ? metadataOf(prototype) : []), ...ownMethods(instance)]);
}

/** Makes a provider's method the handler of a job. */
export function Handle<Payload = never>(
  job: Job<unknown, Payload> | string,
): HandlerDecorator<Payload> {
  return (prototype, method) => {
    metadataOn(prototype, method).jobs.push(toJob(job));
  };
}

/**
 * Declares a schedule. Unless it says what to run, it runs this method: as the job of its `@Handle`,
 * or else as a job with the schedule's name. If it names a job that nothing else handles, this method does.
 */
export function Schedule<Given extends Job | string | undefined = undefined>(
  name: string,
  schedule: Typed<ScheduleInput, Given>,
): HandlerDecorator<never> {
  return (prototype, method) => {
    metadataOn(prototype, method).schedules.push([name, schedule]);
  };
}

/**
 * Injects the attempt's `RunContext`, which makes the provider request-scoped. Where the provider is
 * made for something else, such as an HTTP request, it injects null.
 */
export function InjectRun(): PropertyDecorator & ParameterDecorator {
  return Inject(CRONLEDGER_RUN);
}
