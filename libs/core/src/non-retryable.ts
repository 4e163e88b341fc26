/** Thrown by a handler to fail its run at once, with the reason `FailurePolicy`. */
export class NonRetryableError extends Error {
  override readonly name: string = 'NonRetryableError';
  /** How it is recognised, so that subclasses and other copies of this package count too. */
  readonly cronledgerRetry = false;
}

/** BullMQ's `UnrecoverableError` says the same, so handlers moved over from it keep their meaning. */
export function isNonRetryable(error: unknown): boolean {
  const { name, cronledgerRetry } = Object(error) as { name?: unknown; cronledgerRetry?: unknown };
  return cronledgerRetry === false || name === 'UnrecoverableError';
}
