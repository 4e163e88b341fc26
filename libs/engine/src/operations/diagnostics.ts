import { plural, quote } from '#core';
import type { Some } from '#redis';
import { describeOverrunning, OVERRUN_FIX } from '../executors/overruns.js';
import type { Overview } from './overview.js';
import type { QueueStatus } from './queue-status.js';

/** The result of one of `doctor`'s checks. */
export interface Finding {
  /** What was checked. */
  check: string;
  /** How serious it is. A `problem` keeps work from being done, or can lose it. */
  level: 'ok' | 'warning' | 'problem';
  /** What was found, in words. */
  message: string;
  /** What to do about it. Null when it is ok. */
  fix: string | null;
}

/** A problem that the overview shows. */
export interface Trouble extends Finding {
  /** The schedules, jobs, queues or workers that it is about, where it is about particular ones. */
  subjects?: { kind: 'schedule' | 'job' | 'queue' | 'worker'; name: string }[];
}

export const ok = (check: string, message: string): Finding => ({
  check,
  level: 'ok',
  message,
  fix: null,
});
export const warning = (check: string, message: string, fix: string): Finding => ({
  check,
  level: 'warning',
  message,
  fix,
});
export const problem = (
  check: string,
  message: string,
  fix: string,
  subjects?: Trouble['subjects'],
): Trouble => ({
  check,
  level: 'problem',
  message,
  fix,
  ...(subjects && { subjects }),
});

const schedulesIn = ({ first }: Some<{ schedule: string }>): Trouble['subjects'] =>
  first.map(({ schedule }) => ({ kind: 'schedule', name: schedule }));

const NAMED = 3;

export function nameSome({ count, first }: Some<{ schedule: string }>): string {
  const names = first.slice(0, NAMED).map(({ schedule }) => quote(schedule));
  return names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '');
}

/** What is keeping work from being done right now. `doctor`, the alerts and the dashboard share it. */
export function diagnose(state: Overview): Trouble[] {
  const { schedules, overdue, halted, stalled, queues, processes, full, damage } = state;
  const hasNoLive = (role: string): boolean =>
    schedules > 0 && !processes.some((one) => one.role === role);
  return [
    full &&
      problem(
        'memory',
        'Redis is full (at maxmemory), so enqueues are refused and no tick becomes a run',
        'let workers drain the backlog, cancel runs or remove schedules; or raise maxmemory',
      ),
    damage.count > 0 &&
      problem(
        'damage',
        `the ledger is damaged in ${plural(damage.count, 'place')}: ${damage.first[0]?.message ?? ''}`,
        'run "cronledger doctor --repair"',
      ),
    hasNoLive('producer') &&
      problem(
        'producers',
        'no producer is alive, so no tick becomes a run',
        'start "cronledger producer", or call startProducer',
      ),
    hasNoLive('worker') &&
      problem(
        'workers',
        'no worker is alive, so nothing is executed',
        'start "cronledger worker", or call startWorker',
      ),
    overdue.count > 0 &&
      problem(
        'overdue',
        `${plural(overdue.count, 'schedule')} overdue: ${nameSome(overdue)}`,
        hasNoLive('producer')
          ? 'start a producer; catchUp then decides which ticks run'
          : full
            ? 'make room in Redis; catchUp then decides which ticks run'
            : "read the producers' logs; they are stuck or cannot keep up",
        schedulesIn(overdue),
      ),
    halted.count > 0 &&
      problem(
        'overdue',
        `${plural(halted.count, 'schedule')} halted: ${nameSome(halted)}, for ${halted.first[0]?.why ?? ''}`,
        "upgrade the producer's Node, or apply the schedule with another zone",
        schedulesIn(halted),
      ),
    stalled.count > 0 && stallOf(stalled),
    ...queues.flatMap(diagnoseQueue),
    ...processes.map(
      (one) =>
        one.role === 'worker' &&
        !!one.overrunning?.count &&
        problem('deadlines', `on ${one.id}, ${describeOverrunning(one.overrunning)}`, OVERRUN_FIX, [
          { kind: 'worker', name: one.id },
        ]),
    ),
  ].filter((finding) => finding !== false);
}

export function stallOf(stalled: Overview['stalled']): Trouble {
  const until = stalled.first[0]?.until ?? 'later';
  return problem(
    'overdue',
    `${plural(stalled.count, 'schedule')} stalled until ${until}: ${nameSome(stalled)}; Redis's clock was ahead and has been set back, so the ticks up to then have had their outcomes`,
    'make sure that its clock is right, then run "cronledger doctor --repair"',
    schedulesIn(stalled),
  );
}

function diagnoseQueue({ name, waiting, held, workers, paused, unserved }: QueueStatus): Trouble[] {
  if (waiting === 0) return [];
  const runs = (count: number): string =>
    `${plural(count, 'run')} waiting on the queue ${quote(name)}`;
  const subjects = [{ kind: 'queue' as const, name }];
  if (paused)
    return [problem('queues', `${runs(waiting)}, which is paused`, resumeQueue(name), subjects)];
  if (workers === 0 && waiting > held)
    return [
      problem(
        'handlers',
        `${runs(waiting - held)}, which no live worker takes`,
        `start a worker with --queue ${quote(name)}`,
        subjects,
      ),
    ];
  return unserved.map(({ needs, reason, count }) =>
    problem(
      'handlers',
      `${plural(count, 'run')} waiting, as ${describeMissingCapability(reason, needs, name)}`,
      remedyFor(reason, needs),
      reason === 'HandlerNotFound' ? [{ kind: 'job', name: needs }, ...subjects] : subjects,
    ),
  );
}

const resumeQueue = (name: string): string => `run: cronledger queue ${quote(name)} --resume`;

/** The pauses that are no problem by themselves, but may have been forgotten. */
export function describePauses({ name, paused, waiting, pausedGroups }: QueueStatus): Finding[] {
  const { count, first } = pausedGroups;
  const named = first.map((group) => `${quote(group.name)} since ${group.since}`).join(', ');
  const more = count > first.length ? ` and ${count - first.length} more` : '';
  return [
    paused &&
      waiting === 0 &&
      warning('queues', `the queue ${quote(name)} is paused`, resumeQueue(name)),
    count > 0 &&
      warning(
        'queues',
        `the queue ${quote(name)} has ${plural(count, 'paused group')}: ${named}${more}`,
        `to resume one, run: cronledger group ${quote(name)} NAME --resume`,
      ),
  ].filter((finding) => finding !== false);
}

export function describeMissingCapability(reason: string, needs: string, queue: string): string {
  const worker = `no live worker on the queue ${quote(queue)}`;
  if (reason === 'HandlerNotFound') return `${worker} has a handler for ${quote(needs)}`;
  return reason === 'NotAllowed'
    ? `${worker} may run ${needs} work`
    : `${worker} has the capacity or the isolation that ${quote(needs)} asks for`;
}

export function remedyFor(reason: string, needs: string): string {
  if (reason === 'HandlerNotFound')
    return `deploy a worker that handles ${quote(needs)}, or cancel the runs`;
  if (reason === 'NotAllowed')
    return `start a worker with ${needs === 'http' ? '--allow-http' : '--allow-commands'}`;
  return 'start a worker with a larger --capacity and its handlers in a module, or ask for less';
}
