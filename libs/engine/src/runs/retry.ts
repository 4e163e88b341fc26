import { z } from 'zod';
import {
  CronledgerError,
  is,
  kindOf,
  quote,
  type Run,
  scheduleTemplate,
  SECOND,
  type Template,
} from '#core';
import { readSchedule, type RetryRefusal, retryRun, type Store } from '#redis';
import type { Caller } from '../caller.js';
import { backfillInOrder } from '../schedules/backfill.js';
import { skippedAfter } from '../upstreams/skipped-after.js';

/** The options of `runs.retry`. */
export interface RetryOptions {
  /** Retry even work that has succeeded or is unfinished. */
  force?: boolean;
  /** Call its steps again, and make its children again. By default a retry gets their stored results. */
  fromScratch?: boolean;
  /** Also run, in order, the ticks of other schedules that were skipped because of this run. */
  downstream?: boolean;
}

/** A run that `retry` has made. */
export interface Retried<Id extends string | null = string> {
  /** The id of the new run. */
  id: Id;
  /** The id of the run that it retries. */
  retryOf: string;
  /** With the option `downstream`, the runs that were made for those ticks, upstreams first. */
  downstream?: { id: string; retryOf: string; schedule: string; scheduledAt: string }[];
}

export const retryOptions = is.strict({
  force: z.optional(is.flag),
  fromScratch: z.optional(is.flag),
});

export const retryOneOptions = is.strict({
  ...retryOptions.shape,
  downstream: z.optional(is.flag),
});

type Refusal = RetryRefusal | 'alreadyFired';

const refusals = (force: string): Record<Refusal, string> => ({
  succeeded: `its work has succeeded, in it or in a retry; ${force} does it again`,
  unfinished: `it or a retry of it is unfinished; ${force} starts another`,
  children: `its children have yet to end; try again when they have, or use ${force}`,
  retried: 'its work has been retried already',
  stretch: 'it stands for several skipped ticks',
  removed: 'it was skipped, and its schedule has been removed',
  alreadyFired: `an earlier tick stands for its local time; retry that one, or use ${force}`,
});

export async function retry(
  store: Store,
  run: Run,
  { downstream, ...options }: RetryOptions,
  caller: Caller,
): Promise<Retried> {
  if (!downstream) return retryAlone(store, run, options, caller);
  // These are found first, so that a refusal starts nothing.
  const skipped = await skippedAfter(store, run, caller);
  const retried = await retryAlone(store, run, options, caller);
  const ticks = await backfillInOrder(
    store,
    skipped,
    { runIf: ['missing'], dryRun: false },
    caller,
  );
  return {
    ...retried,
    downstream: ticks.flatMap(({ run: id, schedule, scheduledAt }) =>
      id === null
        ? []
        : { id, retryOf: `${schedule}-${Date.parse(scheduledAt) / SECOND}`, schedule, scheduledAt },
    ),
  };
}

async function retryAlone(
  store: Store,
  run: Run,
  { force, fromScratch }: RetryOptions,
  caller: Caller,
): Promise<Retried> {
  if (run.reason === 'AlreadyFired' && !force) throw refused(run, 'alreadyFired', caller);
  const { schedule, state } = run;
  const template =
    state === 'skipped' && schedule !== null ? await templateOf(store, schedule) : undefined;

  caller.check(template ? kindOf(template.work) : run.kind);
  const answer = await retryRun(store, run.id, { force, fromScratch, template, by: caller.name });
  if ('id' in answer) return { id: answer.id, retryOf: run.id };
  if (answer.refusal === 'missing') throw noSuchRun(run.id);
  throw refused(run, answer.refusal, caller);
}

/** A skipped tick has no work stored, so it takes its schedule's. */
export async function templateOf(store: Store, schedule: string): Promise<Template | undefined> {
  const { stored } = await readSchedule(store, schedule);
  return stored && scheduleTemplate(stored.definition);
}

export function describeRefusal(id: string, why: Refusal, caller: Caller): string {
  return `cannot retry ${quote(id)}: ${refusals(caller.option('force'))[why]}`;
}

function refused({ id }: Run, why: Refusal, caller: Caller): CronledgerError {
  return new CronledgerError('WrongState', describeRefusal(id, why, caller));
}

export function noSuchRun(id: string): CronledgerError {
  return new CronledgerError(
    'NotFound',
    `no run has the id ${quote(id)}, or history no longer holds it`,
  );
}
