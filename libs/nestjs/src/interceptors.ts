import { AsyncResource } from 'node:async_hooks';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { defer, lastValueFrom, mergeAll, type Observable } from 'rxjs';

/** Calls a handler within interceptors, outermost first. */
export function intercept(
  interceptors: NestInterceptor[],
  context: ExecutionContext,
  call: () => Promise<unknown>,
): Promise<unknown> {
  if (interceptors.length === 0) return call();
  // Bound in `handle`, so that an interceptor's AsyncLocalStorage reaches what it wraps.
  const chain = interceptors.reduceRight<CallHandler>(
    (next, interceptor) => ({
      handle: (): Observable<unknown> =>
        defer(AsyncResource.bind(async () => interceptor.intercept(context, next))).pipe(
          mergeAll(),
        ),
    }),
    { handle: () => defer(AsyncResource.bind(call)) },
  );
  return lastValueFrom(chain.handle(), { defaultValue: undefined });
}
