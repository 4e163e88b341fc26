import { types } from 'node:util';
import type { ArgumentsHost, ExceptionFilter, Type } from '@nestjs/common';
import { FILTER_CATCH_EXCEPTIONS } from '@nestjs/common/constants.js';
import type { RunContext } from '#engine';
import { resultOf } from './result.js';

/**
 * Gives an error to the last filter that catches its class, as Nest does. The attempt succeeds
 * only if that filter returns a value which is no error.
 */
export async function filterError(
  filters: ExceptionFilter[],
  host: ArgumentsHost,
  error: unknown,
): Promise<unknown> {
  const filter = filters.findLast((one) => catches(one, error));
  if (!filter) throw error;
  const run = host.getArgByIndex<RunContext>(0);
  let result: unknown;
  try {
    result = await resultOf(await filter.catch(error, host), run);
  } catch (thrown) {
    // A filter that was written for HTTP breaks like this, and must not hide what the handler threw.
    if (thrown === error || !(thrown instanceof TypeError)) throw thrown;
    run.log(`the exception filter ${filter.constructor.name} broke: ${thrown.message}`);
  }
  if (result === undefined || result === error) throw error;
  // Under Jest, Node's own errors are not instances of the test's Error.
  if (result instanceof Error || types.isNativeError(result)) throw result;
  return result;
}

function catches(filter: ExceptionFilter, error: unknown): boolean {
  const classes = (Reflect.getMetadata(FILTER_CATCH_EXCEPTIONS, filter.constructor) ??
    []) as Type[];
  return classes.length === 0 || classes.some((type) => error instanceof type);
}
