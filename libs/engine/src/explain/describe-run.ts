import {
  type Attempt,
  type CancelReason,
  capital,
  describeSpan,
  type FailReason,
  HELD_REASONS,
  plural,
  quote,
  type Run,
  type SkipReason,
} from '#core';
import type { StoredEdit, Waiting } from '#redis';
import { firstLinesOf } from '../executors/thrown.js';
import type { QueueStatus } from '../operations/queue-status.js';
import { describeMissingCapability, remedyFor } from '../operations/diagnostics.js';
import { describeHeld } from './describe-held.js';
import { describeSuspension } from './describe-suspension.js';
import type { Formatter } from './formatter.js';

/** What is known around a run. */
export interface ExplainContext extends Waiting {
  now: number;
  formatter: Formatter;
  /** Its schedule's, newest first. */
  edits: StoredEdit[];
  queue: QueueStatus | undefined;
  /** The most by which its schedule delays a tick. */
  jitterMs: number;
  /** The tick that was asked about, if the run stands for several. */
  tick: number;
  /** The sentences about its upstreams. */
  upstreams: string[];
  /** The run that it waits for, if that is why it waits. */
  blocker: Run | null | undefined;
  /** Those about its steps and its parent. */
  steps: string[];
}

const ATTEMPTS_LISTED = 10;

// These have sentences of their own, unless the wait has ended since the run was read.
const OVER_BY_NOW: Run['reason'][] = [
  ...HELD_REASONS,
  'Sleeping',
  'WaitingForMessage',
  'WaitingForChildren',
];

const NOT_FAILURES: Attempt['cause'][] = ['Shutdown', 'Suspended', 'RetryAfter'];

const FAILURES: Record<FailReason, string> = {
  DeadlineExceeded: 'it ran out of its activeDeadlineSeconds',
  BackoffLimitExceeded: 'its backoffLimit allowed no further attempt',
  FailurePolicy: 'its failure policy or its handler said not to retry',
  InvalidPayload: "its job's schema refused the payload",
  Damaged: 'part of what the ledger held for it was lost; see "cronledger doctor"',
};

const SKIPS: Record<SkipReason, string> = {
  Superseded: 'newer ticks were due before it could start, and catchUp chose them',
  StartingDeadlineExceeded:
    'it had not started within its startingDeadlineSeconds, or no producer saw it within its catchUpWindowSeconds',
  AlreadyActive: 'an earlier run was unfinished, and the concurrencyPolicy is Skip',
  Suspended: 'the schedule was paused or suspended',
  UpstreamFailed: 'the tick of an upstream that it needed did not succeed',
  Excluded: 'it fell outside "only" or inside "except"',
  SkippedByOperator: 'an operator asked for that',
  AlreadyFired: 'its local time had already fired, under other time zone rules',
};

const WHAT_SUPERSEDES =
  'That follows an outage, a slow queue, a missing worker, or an earlier run that was still going.';

const CANCELLATIONS: Record<CancelReason, string> = {
  Cancelled: 'It was cancelled',
  Replaced: 'It was cancelled because a newer run fell due, and the concurrencyPolicy is Replace',
};

const between = (from: string | null, to: string | number | null): string =>
  describeSpan(new Date(to ?? 0).getTime() - Date.parse(from ?? ''));

/** What became of a run, or is becoming of it. The first sentence is the answer. */
export function describeRun(run: Run, context: ExplainContext): string[] {
  const { formatter } = context;
  const { scheduledAt, dueAt, startedAt, completions, retryOf } = run;
  const postponed = context.edits.find(
    ({ action, tick }) => action === 'postponed' && tick === context.tick,
  );
  return [
    ...headline(run, context),
    ...context.upstreams,
    ...context.steps,
    retryOf !== null && `It does the work of ${retryOf} again.`,
    dueAt !== scheduledAt && describeShift(run, context, postponed),
    startedAt !== null &&
      `It started at ${formatter.time(startedAt)}${retryOf ? '' : `, ${between(dueAt, startedAt)} after it was due`}.`,
    completions !== null &&
      `${completions.succeeded} of its ${completions.needed} completions succeeded.`,
  ].filter((sentence) => sentence !== false);
}

export function describeAttempts({ attempts, attemptHistory }: Run): string[] {
  const listed = attemptHistory.slice(-ATTEMPTS_LISTED).map(describeAttempt);
  return attempts > listed.length
    ? [`Attempts before the last ${listed.length} are left out.`, ...listed]
    : listed;
}

function describeShift(
  { scheduledAt, dueAt }: Run,
  { formatter, jitterMs, now }: ExplainContext,
  postponed: StoredEdit | undefined,
): string {
  const isDue = Date.parse(dueAt) <= now;
  if (postponed)
    return `It ${isDue ? 'was' : 'is'} due at ${formatter.time(dueAt)}, having been ${formatter.attribution(postponed)}.`;
  const shift = Date.parse(dueAt) - Date.parse(scheduledAt);
  return shift > 0 && shift <= jitterMs
    ? `Jitter ${isDue ? 'delayed' : 'delays'} it by ${describeSpan(shift)}.`
    : `Its due time was moved to ${formatter.time(dueAt)}.`;
}

function headline(run: Run, context: ExplainContext): string[] {
  const { id, reason, startedAt, finishedAt } = run;
  const { now, formatter, edits } = context;
  switch (run.state) {
    case 'scheduled':
      if (skipOf(edits, context.tick))
        return ['It will be skipped, because an operator asked for that.'];
      return [
        `It has not run yet: it is due in ${between(new Date(now).toISOString(), run.dueAt)}.`,
      ];
    case 'waiting':
      return describeWait(run, context);
    case 'running':
      return [`It is running, and has been for ${between(startedAt, now)}.`];
    case 'succeeded':
      return [`It ran and succeeded, in ${between(startedAt, finishedAt)}.`];
    case 'failed':
      return [
        `It ran and failed, because ${FAILURES[reason as FailReason]}.`,
        `It ended at ${formatter.time(finishedAt)} with ${String(reason)}.`,
      ];
    case 'skipped':
      return describeSkip(run, context);
    case 'cancelled': {
      const cause = edits.find(
        (edit) =>
          (edit.action === 'cancelled' &&
            // One entry stands for all that a step of `cancelAll` cancelled.
            (edit.count ? edit.at === Date.parse(finishedAt ?? '') : edit.run === id)) ||
          (edit.action === 'removed' && edit.at >= Date.parse(run.scheduledAt)),
      );
      const who =
        reason === 'Cancelled' && cause
          ? [
              `${cause.action === 'removed' ? 'Its schedule' : 'It'} was ${formatter.attribution(cause)}.`,
            ]
          : [];
      return [`${CANCELLATIONS[reason as CancelReason]} (${String(reason)}).`, ...who];
    }
  }
}

function describeSkip(
  { reason, scheduledAt, until, count }: Run,
  { formatter, edits, tick }: ExplainContext,
): string[] {
  const cause =
    reason === 'Suspended'
      ? pauseAt(edits, tick)
      : reason === 'SkippedByOperator' && skipOf(edits, tick);
  return [
    `It was skipped because ${SKIPS[reason as SkipReason]} (${String(reason)}).`,
    ...(reason === 'Superseded' ? [WHAT_SUPERSEDES] : []),
    ...(cause
      ? [
          `${cause.action === 'skipped' ? 'The tick' : 'The schedule'} was ${formatter.attribution(cause)}.`,
        ]
      : []),
    ...(until && count !== 1
      ? [
          `So were all ${count === null ? 'the' : count} ticks from ${formatter.time(scheduledAt)} to ${formatter.time(until)}.`,
        ]
      : []),
  ];
}

/** The pause in force at a tick, if it is still on record. */
function pauseAt(edits: StoredEdit[], tick: number): StoredEdit | undefined {
  const last = edits.find(
    ({ action, at }) => at <= tick && ['paused', 'resumed', 'removed'].includes(action),
  );
  return last?.action === 'paused' && tick < (last.until ?? Infinity) ? last : undefined;
}

function skipOf(edits: StoredEdit[], tick: number): StoredEdit | undefined {
  const last = edits.find((edit) => edit.tick === tick);
  return last?.action === 'skipped' ? last : undefined;
}

function describeWait(run: Run, context: ExplainContext): string[] {
  const { now, blockers, held, queue, formatter } = context;
  if (held) return describeHeld(run, held, formatter);
  const suspension = describeSuspension(run, context);
  if (suspension) return suspension;
  const { job, kind, group } = run;
  const reason = OVER_BY_NOW.includes(run.reason) ? null : run.reason;
  const waiting = (what: string): string => `It is waiting ${what}${reason ? ` (${reason})` : ''}.`;
  if (reason === 'Backoff')
    return [waiting('out its back-off before the next attempt'), ...describeNextAttempt(context)];
  if (reason === 'RetryAfter')
    return [
      waiting('because its handler asked to be tried again later'),
      ...describeNextAttempt(context),
      'Asking for that spends none of its backoffLimit.',
    ];
  if (reason === 'WaitingForUpstream')
    return [waiting('for an upstream to succeed, and has no slot')];
  if (reason === 'AlreadyActive') {
    const others = blockers.join(', ');
    return [waiting(`for ${others || 'an earlier run'} to end`), describeBlocker(context.blocker)];
  }
  if (reason)
    return [
      waiting(`because ${describeMissingCapability(reason, job ?? kind, run.queue)}`),
      `${capital(remedyFor(reason, job ?? kind))}.`,
    ];

  const name = `the queue ${quote(run.queue)}`;
  const since = `It has been due for ${between(run.dueAt, now)}.`;
  if (!queue?.workers) return [waiting(`because no live worker takes ${name}`), since];
  const load = `${queue.waiting} waiting and ${queue.running} running on ${plural(queue.workers, 'worker')}`;
  return [
    waiting(
      `${group === null ? 'its turn' : `the turn of its group ${quote(group)}`} in ${name}, which has ${load}${queue.limited ? ', and a concurrency or rate limit' : ''}`,
    ),
    since,
  ];
}

function describeBlocker(blocker: Run | null | undefined): string {
  const last = blocker?.attemptHistory.findLast(({ finishedAt }) => finishedAt !== null);
  if (!last?.cause || NOT_FAILURES.includes(last.cause))
    return 'If that run has hung, cancel it, and give the work a deadline.';
  const error = last.error ? `: ${describeError(last.error)}` : '';
  return `That run is being retried, as its attempt ${last.attempt} ended with ${last.cause}${error}.`;
}

function describeNextAttempt({
  now,
  readyAt,
  deadlineAt = Infinity,
  formatter,
}: ExplainContext): string[] {
  if (readyAt === undefined) return [];
  const due = formatter.time(readyAt);
  if (readyAt <= now)
    return [`Its next attempt has been due since ${due}, and waits for a worker.`];
  return readyAt < deadlineAt
    ? [`Its next attempt is due at ${due}.`]
    : [
        `It will fail at its deadline, ${formatter.time(deadlineAt)}, as its next attempt is not due until ${due}.`,
      ];
}

function describeAttempt({
  attempt,
  worker,
  startedAt,
  finishedAt,
  cause,
  error,
  step,
}: Attempt): string {
  const subject = `Attempt ${attempt}, on ${worker},`;
  const where = step === null ? '' : ` in the step ${quote(step)}`;
  if (finishedAt === null)
    return `${subject} is ${cause ? `being stopped (${cause})` : 'under way'}${where}.`;
  const took = between(startedAt, finishedAt);
  if (cause === 'Suspended') return `${subject} ran for ${took}, and suspended to wait.`;
  return cause
    ? `${subject} ended${where} after ${took} with ${cause}${error ? `: ${describeError(error)}` : ''}.`
    : `${subject} succeeded in ${took}.`;
}

function describeError(error: string): string {
  return firstLinesOf(error)
    .map((line) => quote(line.replace(/^(?:Error|RetryAfter): /, '')))
    .join(', caused by ');
}
