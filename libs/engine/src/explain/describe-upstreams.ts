import { quote, type Run, type UpstreamTick } from '#core';
import { readRun, type Store } from '#redis';
import type { Caller } from '../caller.js';
import { firstLinesOf } from '../executors/thrown.js';
import type { Formatter } from './formatter.js';

// How far back a chain of skips is followed.
const MAX_DEPTH = 10;

/** What a run waits for, was skipped for, or has followed. */
export async function describeUpstreams(
  store: Store,
  run: Run,
  formatter: Formatter,
  caller: Caller,
): Promise<string[]> {
  if (run.reason === 'UpstreamFailed') return describeCause(store, run, formatter, caller);
  const sentences: string[] = [];
  for (const { schedule, scheduledAt, id, state } of run.upstreams) {
    const tick = `the tick of ${quote(schedule)} at ${formatter.time(scheduledAt)}`;
    if (state === 'succeeded')
      sentences.push(`It follows ${tick}, which succeeded as ${String(id)}.`);
    else if (run.finishedAt !== null) {
      if (id !== null) sentences.push(`It was still waiting for ${tick}, ${id}.`);
    } else if (id === null) sentences.push(`It comes after the latest tick of ${quote(schedule)}.`);
    else sentences.push(`It needs ${tick}, ${id}, ${describeProgress(await readRun(store, id))}.`);
  }
  return sentences;
}

function describeProgress(run: Run | undefined): string {
  if (!run) return 'which no producer has reached';
  return `which ${run.finishedAt ? 'has ended as' : 'is'} ${run.state}${run.reason ? ` (${run.reason})` : ''}`;
}

/** Follows the skips back to the run that began them. */
async function describeCause(
  store: Store,
  skipped: Run,
  formatter: Formatter,
  caller: Caller,
): Promise<string[]> {
  const sentences: string[] = [];
  let run: Run | undefined = skipped;
  while (run?.reason === 'UpstreamFailed' && sentences.length < MAX_DEPTH) {
    const cause: UpstreamTick | undefined = run.upstreams.find(
      ({ state }) => state !== 'succeeded' && state !== 'pending',
    );
    if (!cause) break;
    sentences.push(describeFailure(cause, formatter));
    run = cause.id === null ? undefined : await readRun(store, cause.id);
  }
  if (!run || run.reason === 'UpstreamFailed') return sentences;
  const error = run.attemptHistory.findLast((attempt) => attempt.error)?.error;
  if (error) sentences.push(`Its last error was ${quote(firstLinesOf(error)[0])}.`);
  if (run.retriedBy !== null)
    sentences.push(`That run has since been retried as ${run.retriedBy}.`);
  else if ((run.until ?? run.scheduledAt) === run.scheduledAt)
    sentences.push(
      `A retry of ${run.id} with ${caller.option('downstream')} runs it again, and then this tick.`,
    );
  return sentences;
}

function describeFailure(
  { schedule, scheduledAt, id, state, reason }: UpstreamTick,
  formatter: Formatter,
): string {
  const [name, time] = [quote(schedule), formatter.time(scheduledAt)];
  if (scheduledAt === null) return `The upstream ${name} had no tick by then.`;
  if (state === 'missing')
    return `The upstream ${name} had no tick by then: that of ${time} is from before it was created, and had not been backfilled.`;
  if (state === 'unknown')
    return `The upstream ${name} has no record of a success at ${time}, and history no longer holds that tick.`;
  const what = state === 'failed' ? 'failed' : `was ${state}`;
  return `The upstream ${name} ${what} for its tick at ${time}, in ${String(id)} (${String(reason)}).`;
}
