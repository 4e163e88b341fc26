// Decorators only record what they were given. discovery.ts finds the instances.
import { type Job, type ScheduleInput, toJob } from '#core';
import type { RunContext, Typed } from '#engine';

export interface MethodMetadata {
  jobs: Job[];
  schedules: [name: string, input: object][];
}

type MethodDecorator<Payload> = <Method extends (run: RunContext<Payload>) => unknown>(
  prototype: object,
  method: string | symbol,
  descriptor: TypedPropertyDescriptor<Method>,
) => void;

// By name, not by function, as another decorator may wrap the method.
const metadata = new WeakMap<object, Map<string | symbol, MethodMetadata>>();

function metadataOn(prototype: object, method: string | symbol): MethodMetadata {
  const methods = metadata.get(prototype) ?? new Map<string | symbol, MethodMetadata>();
  const found = methods.get(method) ?? { jobs: [], schedules: [] };
  metadata.set(prototype, methods.set(method, found));
  return found;
}

/** The decorated methods of an instance, inherited ones included. */
export function metadataOf(instance: object): Map<string | symbol, MethodMetadata> {
  const prototype = Object.getPrototypeOf(instance) as object | null;
  return new Map([...(prototype ? metadataOf(prototype) : []), ...(metadata.get(instance) ?? [])]);
}

/** Makes a provider's method the handler of a job. */
export function Handle<Payload = never>(
  job: Job<unknown, Payload> | string,
): MethodDecorator<Payload> {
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
): MethodDecorator<never> {
  return (prototype, method) => {
    metadataOn(prototype, method).schedules.push([name, schedule]);
  };
}
