import { describeSpan, describeTiming, heldThrough, type Rule, toIso, whenOf } from '#core';
import type { RuleVersion, StoredSchedule, TickStanding } from '#redis';
import { timetableOf } from '../schedules/rule.js';
import { type RuleSpan, spanAt } from '../schedules/rule-spans.js';
import { readVersion } from '../schedules/rule-version.js';
import type { ScheduleHistory } from './history.js';
import { isTick, tickAfter, tickUpTo } from './tick-times.js';

/** Why the ledger has no run for an instant. */
export type Absence =
  'NotCreated' | 'Removed' | 'NotATick' | 'Upcoming' | 'NotProduced' | 'Forgotten';

export interface AbsenceExplanation {
  verdict: Absence;
  sentences: string[];
  /** The ticks on either side of an instant that is not one. */
  nearest?: string[];
}

const FORGOTTEN = 'History no longer reaches that far';

const REMEMBERED: Record<TickStanding, string> = {
  succeeded: 'but the ledger remembers that its work succeeded',
  missing: 'but the ledger remembers that its work has not succeeded; "backfill" runs it',
  unfinished: 'but a retry or backfill of it is unfinished',
  unknown: 'and it is unknown whether its work succeeded',
};

/** Explains an instant for which the ledger has no run. Only a tick with work to do has a standing. */
export function describeAbsence(
  history: ScheduleHistory,
  at: number,
  { standing, producers }: { standing: TickStanding | null; producers: number },
): AbsenceExplanation {
  const { name, stored, spans } = history;
  const span = spanAt(spans, at);
  if (span?.source === 'guess' && standing !== 'succeeded')
    return forgotten(`${FORGOTTEN}.`, 'The rule of that time is unknown too.');
  if (!span || at <= span.version.createdAt) return notExisting(history, at, span, standing);

  const rule = readVersion(name, span.version)?.rule;
  if (!rule)
    return {
      verdict: 'NotProduced',
      sentences: [
        `The rule cannot be read here${stored?.halted ? `, and the producer has halted it: ${stored.halted}` : ''}.`,
      ],
    };
  if (!isTick(rule, at)) return notATick(history, at, span, rule);
  if (stored && span.until === Infinity && at > Math.min(stored.cursor, history.now))
    return at > history.now ? upcoming(history, stored, at) : unproduced(producers, stored);
  const needless = rule.fired.has(at)
    ? 'but its local time had already fired, in the zone before'
    : 'but it fell outside "only" or inside "except"';
  return forgotten(
    `${FORGOTTEN}, ${standing ? REMEMBERED[standing] : needless}.`,
    'It was a tick and had an outcome; the history limits or ttlSecondsAfterFinished have since removed it.',
  );
}

function forgotten(...sentences: string[]): AbsenceExplanation {
  return { verdict: 'Forgotten', sentences };
}

function notExisting(
  { formatter, edits, spans }: ScheduleHistory,
  at: number,
  span: RuleSpan | undefined,
  standing: TickStanding | null,
): AbsenceExplanation {
  const backfilled = standing === 'succeeded' ? ['A backfill has since done its work.'] : [];
  const removal = edits.find((edit) => edit.action === 'removed' && edit.at < at);
  const existedBefore = spans.some(({ version }) => version.createdAt < at);
  if (removal ?? existedBefore) {
    const removed = removal ? formatter.attribution(removal) : 'removed';
    return {
      verdict: 'Removed',
      sentences: [`The schedule did not exist then: it was ${removed}.`, ...backfilled],
    };
  }
  if (!span) return forgotten(`${FORGOTTEN}.`, 'The schedule has been removed.');
  return {
    verdict: 'NotCreated',
    sentences: [
      `The schedule did not exist yet: it was created at ${formatter.time(span.version.createdAt)}.`,
      backfilled[0] ?? 'Ticks begin after that; "backfill" runs earlier ones.',
    ],
  };
}

function notATick(
  history: ScheduleHistory,
  at: number,
  { version, until }: RuleSpan,
  rule: Rule,
): AbsenceExplanation {
  const { name, formatter, edits, stored } = history;
  const nearest = [tickUpTo(history, at), tickAfter(history, at)].filter(
    (tick) => tick !== undefined,
  );
  const changed =
    JSON.stringify(whenOf(version.rule)) !== JSON.stringify(whenOf(stored?.definition ?? {}));
  const endedBy = edits.findLast((edit) => edit.before !== undefined && edit.at >= until);
  const earlier = edits.find(
    (edit) =>
      edit.before !== undefined &&
      edit.at < at &&
      isTick(readVersion(name, JSON.parse(edit.before) as RuleVersion)?.rule, at),
  );
  const kept = rule.kept.find(({ instead }) => instead === at);
  const sentences = [
    `That ${at > history.now ? 'is' : 'was'} not a tick of this schedule.`,
    `${changed ? 'It had another definition then' : 'The rule is'}: ${describeTiming(name, version.rule)}${rule.zone.name === 'UTC' ? '' : `, in ${rule.zone.name}`}.`,
    changed && endedBy && `It was ${formatter.attribution(endedBy)}.`,
    earlier && `It would have been one, but the schedule was ${formatter.attribution(earlier)}.`,
    kept && `After a change of zone, the tick of that local time is at ${formatter.time(kept.at)}.`,
    at < rule.startAt && `Nothing fires before ${formatter.time(rule.startAt)}.`,
    nearest.length > 0
      ? `The nearest ${nearest.length > 1 ? 'ticks are' : 'tick is'} ${nearest.map((tick) => formatter.time(tick)).join(' and ')}.`
      : 'It has no ticks.',
  ];
  return {
    verdict: 'NotATick',
    sentences: sentences.filter((one) => typeof one === 'string'),
    nearest: nearest.map(toIso),
  };
}

function upcoming(
  { now, formatter }: ScheduleHistory,
  stored: StoredSchedule,
  at: number,
): AbsenceExplanation {
  const exception = stored.exceptions?.[at];
  const timetable = timetableOf(stored);
  const dueAt = exception && 'dueAt' in exception ? exception.dueAt : timetable.dueAt(at);
  const skipped = (why: string): string => `As things stand it will be skipped, because ${why}.`;
  let prediction = `It will be due ${dueAt === at ? 'then' : `at ${formatter.time(dueAt ?? at)}`}.`;
  if (exception && 'settled' in exception) prediction = 'It had its outcome ahead of its time.';
  else if (timetable.rule.fired.has(at))
    prediction = skipped('its local time has already fired, in the zone before');
  else if (heldThrough(stored.definition, stored) >= (dueAt ?? at))
    prediction = skipped(`the schedule is ${stored.definition.suspend ? 'suspended' : 'paused'}`);
  else if (exception && 'skip' in exception) prediction = skipped('an operator asked for that');
  else if (dueAt === undefined) prediction = skipped('it falls outside "only" or inside "except"');
  return {
    verdict: 'Upcoming',
    sentences: [`That tick is still to come, in ${describeSpan(at - now)}.`, prediction],
  };
}

function unproduced(producers: number, { halted }: StoredSchedule): AbsenceExplanation {
  let why =
    producers === 0
      ? 'no producer is alive. Start one'
      : 'the producers have yet to reach it. If that lasts, read their logs';
  if (halted !== undefined) why = `the producer has halted this schedule: ${halted}. Mend that`;
  return {
    verdict: 'NotProduced',
    sentences: [
      `That tick has not become a run, because ${why}.`,
      'Once a producer reaches it, catchUp decides whether it runs.',
    ],
  };
}
