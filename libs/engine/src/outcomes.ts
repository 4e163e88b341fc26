import type { Logger } from '#core';
import type { Outcome } from '#redis';

/** One line for each outcome, from whichever process recorded it. */
export function logOutcome(logger: Logger, { id, state, ...outcome }: Outcome): void {
  const { job, reason, count, attempts, durationMs, failure } = outcome;
  const fields = {
    run: id,
    reason,
    ticks: count === 1 ? undefined : count,
    attempts: attempts > 1 ? attempts : undefined,
    durationMs,
  };
  if (state === 'failed') logger.error({ ...fields, job, ...failure }, state);
  else if (reason === 'Suspended') logger.debug(fields, state);
  else logger.info(fields, state);
}
