import { z } from 'zod';
import { is } from '#core';
import type { Handler, HandlerFunction, RunContext } from '../handler.js';
import { untilSuspended } from '../steps/suspension.js';

/**
 * Wraps every handler of a worker. `next` calls the rest, once, and resolves to its result. What the
 * middleware returns is the run's result; if that is undefined, the handler's stands.
 */
export type Middleware = (run: RunContext, next: () => Promise<unknown>) => unknown;

export const middlewareList = z.array(
  z.custom<Middleware>((value) => typeof value === 'function', is.expected('a function')),
  is.expected('a list of functions'),
);

export function withMiddleware(
  handlers: Map<string, Handler>,
  middleware: readonly Middleware[],
): Map<string, Handler> {
  return new Map(
    [...handlers].map(([name, { job, run }]) => [
      name,
      { job, run: compose(middleware, run as HandlerFunction) },
    ]),
  );
}

/** The first of the list is outermost. */
export function compose(
  middleware: readonly Middleware[],
  handler: HandlerFunction,
): HandlerFunction {
  return middleware.reduceRight(
    (inner: HandlerFunction, outer) => (run) => callAround(outer, inner, run),
    handler,
  );
}

/** A promise that knows whether anyone has awaited it. */
class Watched extends Promise<unknown> {
  awaited = false;

  override then<A = unknown, B = never>(
    onResult?: ((result: unknown) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    this.awaited = true;
    return super.then(onResult, onError);
  }

  /** Resolves to the result or to undefined, and does not count as awaiting. */
  settled(): Promise<unknown> {
    return super.then(undefined, () => undefined);
  }
}

/** A forgotten `await` neither lets work outlast its attempt, nor turns its failure into a success. */
async function callAround(
  middleware: Middleware,
  inner: HandlerFunction,
  run: RunContext,
): Promise<unknown> {
  const rest: { callable: boolean; call?: Watched; settled?: Promise<unknown> } = {
    callable: true,
  };
  const next = (): Promise<unknown> => {
    if (!rest.callable) throw new Error('a middleware may call next once, and before it returns');
    rest.callable = false;
    rest.call = new Watched((resolve) => resolve(untilSuspended(run, () => inner(run))));
    rest.settled = rest.call.settled();
    return rest.call;
  };

  try {
    const own: unknown = await middleware(run, next);
    if (rest.call?.awaited === false) await rest.call;
    return own === undefined ? await rest.settled : own;
  } finally {
    rest.callable = false;
    await rest.settled;
  }
}
