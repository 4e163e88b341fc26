import { setTimeout as sleep } from 'node:timers/promises';
import { CronledgerError, isUnavailable, type Logger, quote } from '#core';
import type { Ledger } from '#engine';

const POLL_MS = 100;

/** Throws unless every job succeeds, now or in an earlier start. */
export async function awaitJobs(
  ledger: Ledger,
  names: string[],
  logger: Logger,
  stop: AbortSignal,
): Promise<void> {
  const failures: string[] = [];
  for (const name of names) {
    const { state, reason } = await outcomeOf(ledger, name, stop);
    if (state === 'succeeded') logger.info({ schedule: name }, 'the job has succeeded');
    else failures.push(`job ${quote(name)} ${state}${reason ? `: ${reason}` : ''}`);
  }
  if (failures.length > 0) throw new CronledgerError('JobFailed', failures.join('\n'));
}

async function outcomeOf(
  ledger: Ledger,
  name: string,
  stop: AbortSignal,
): Promise<{ state: string; reason?: string | null }> {
  while (!stop.aborted) {
    const status = await ledger.schedules.get(name).catch((error: unknown): undefined => {
      if (!isUnavailable(error)) throw error;
    });
    if (status === null) return { state: 'was removed' };
    if (status?.oneOff?.state) return { state: status.oneOff.state, reason: status.oneOff.reason };
    await sleep(POLL_MS);
  }
  return { state: 'had not ended' };
}
