import type { Logger } from '#core';
import type { Outcome } from '#redis';

/** One line for each outcome, from whichever process recorded it. */
export function logOutcome(logger: Logger, { id, state, ...outcome }: Outcome): void {
  const { reason, count, attempts, durationMs } = outcome;
  const fields = {
    run: id,
    reason,
    ticks: count === 1 ? undefined : count,
    attempts: attempts > 1 ? attempts : undefined,
    durationMs,
  };
  if (state === 'failed') logger.error(fields, state);
  else if (reason === 'Suspended') logger.debug(fields, state);
  else logger.info(fields, state);
}
