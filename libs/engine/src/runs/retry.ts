import { CronledgerError, kindOf, quote, type Run, scheduleTemplate } from '#core';
import { readSchedule, type RetryRefusal, retryRun, type Store } from '#redis';
import type { Caller } from '../caller.js';

/** The options of `runs.retry` and `runs.retryAll`. */
export interface RetryOptions {
  /** Retry even work that has succeeded or is unfinished. */
  force?: boolean;
}

/** A run that `retry` has made. */
export interface Retried {
  /** The id of the new run. */
  id: string;
  /** The id of the run that it retries. */
  retryOf: string;
}

const REFUSALS: Record<Exclude<RetryRefusal, 'missing'> | 'alreadyFired', string> = {
  succeeded: 'its work has succeeded, in it or in a retry; --force does it again',
  unfinished: 'it or a retry of it is unfinished; --force starts another',
  stretch: 'it stands for several skipped ticks',
  removed: 'it was skipped, and its schedule has been removed',
  alreadyFired: 'an earlier tick stands for its local time; retry that one, or pass --force',
};

export async function retry(
  store: Store,
  run: Run,
  { force }: RetryOptions,
  caller: Caller,
): Promise<Retried> {
  if (run.reason === 'AlreadyFired' && !force) throw refused(run, 'alreadyFired');
  // A skipped tick has no work stored, so it takes its schedule's.
  const { schedule: name, state } = run;
  const schedule =
    state === 'skipped' && name !== null ? (await readSchedule(store, name)).stored : undefined;
  const template = schedule && scheduleTemplate(schedule.definition);

  caller.check(template ? kindOf(template.work) : run.kind);
  const answer = await retryRun(store, run.id, { force, template, by: caller.name });
  if ('id' in answer) return { id: answer.id, retryOf: run.id };
  if (answer.refusal === 'missing') throw noSuchRun(run.id);
  throw refused(run, answer.refusal);
}

function refused({ id }: Run, why: keyof typeof REFUSALS): CronledgerError {
  return new CronledgerError('WrongState', `cannot retry ${quote(id)}: ${REFUSALS[why]}`);
}

export function noSuchRun(id: string): CronledgerError {
  return new CronledgerError(
    'NotFound',
    `no run has the id ${quote(id)}, or history no longer holds it`,
  );
}
