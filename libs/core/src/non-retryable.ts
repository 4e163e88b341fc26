import { brand } from './brand.js';

/** Thrown by a handler to fail its run at once, with the reason `FailurePolicy`. */
export class NonRetryableError extends Error {
  override readonly name: string = 'NonRetryableError';
  /** @hidden Marks the error, so that subclasses and other copies of this package are recognised too. */
  readonly cronledgerRetry = false;
}
brand(NonRetryableError, 'NonRetryableError');

/** BullMQ's `UnrecoverableError` says the same, so handlers moved over from it keep their meaning. */
export function isNonRetryable(error: unknown): boolean {
  const marked = Object(error) as { name?: unknown; cronledgerRetry?: unknown };
  try {
    return marked.cronledgerRetry === false || marked.name === 'UnrecoverableError';
  } catch {
    // A getter or a proxy has thrown.
    return false;
  }
}
