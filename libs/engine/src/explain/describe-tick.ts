import {
  collect,
  describeSpan,
  describeTiming,
  heldThrough,
  lastTickUpTo,
  Rule,
  ticksAfter,
  toIso,
  whenOf,
} from '#core';
import type { RuleVersion, StoredEdit, StoredSchedule } from '#redis';
import { timetableOf } from '../schedules/rule.js';
import type { Formatter } from './formatter.js';

/** Why the ledger has no entry for an instant. */
export type Absence =
  'NotCreated' | 'Removed' | 'NotATick' | 'Upcoming' | 'NotProduced' | 'Forgotten';

export interface AbsenceExplanation {
  verdict: Absence;
  sentences: string[];
  /** The ticks on either side of an instant that is not one. */
  nearest?: string[];
}

export interface ScheduleHistory {
  name: string;
  now: number;
  formatter: Formatter;
  stored: StoredSchedule | undefined;
  /** Newest first. */
  edits: StoredEdit[];
  editsCut: boolean;
}

/** The rule in force at an instant, and the edit that ended it. Nothing after a removal. */
export function ruleVersionAt(
  { stored, edits }: ScheduleHistory,
  at: number,
): (RuleVersion & { endedBy?: StoredEdit }) | undefined {
  const endedBy = edits.findLast((edit) => edit.before !== undefined && edit.at >= at);
  if (endedBy) return { ...(JSON.parse(endedBy.before ?? '') as RuleVersion), endedBy };
  return (
    stored && { rule: stored.definition, anchors: stored.anchors, createdAt: stored.createdAt }
  );
}

/** Nothing if this host cannot read it. */
export function ruleOf(name: string, { rule, anchors, createdAt }: RuleVersion): Rule | undefined {
  return collect([], [], () => new Rule(rule, { name, since: createdAt, anchors }));
}

export const isTick = (rule: Rule | undefined, at: number): boolean =>
  rule?.next(at - 1)?.at === at;

/** Each rule that the schedule has had, oldest first, with the span in which it had it. */
function ruleSpans({
  name,
  stored,
  edits,
}: ScheduleHistory): { rule: Rule | undefined; from: number; to: number }[] {
  const ended = edits
    .toReversed()
    .flatMap(({ before, at }) =>
      before === undefined ? [] : { version: JSON.parse(before) as RuleVersion, to: at },
    );
  const all = [
    ...ended,
    ...(stored ? [{ version: { ...stored, rule: stored.definition }, to: Infinity }] : []),
  ];
  return all.map(({ version, to }, index) => ({
    rule: ruleOf(name, version),
    from: Math.max(version.createdAt, all[index - 1]?.to ?? 0),
    to,
  }));
}

export function tickAfter(history: ScheduleHistory, at: number): number | undefined {
  return ruleSpans(history).flatMap(({ rule, from, to }) =>
    rule ? ticksAfter(rule, Math.max(at, from), 1, to) : [],
  )[0];
}

function tickBefore(history: ScheduleHistory, at: number): number | undefined {
  return ruleSpans(history)
    .map(({ rule, from, to }) => ({
      tick: rule && from < at ? lastTickUpTo(rule, Math.min(at, to)) : undefined,
      from,
    }))
    .findLast(({ tick = 0, from }) => tick > from)?.tick;
}

/** Explains an instant for which the ledger has no run. */
export function describeAbsence(
  history: ScheduleHistory,
  at: number,
  producers: number,
): AbsenceExplanation {
  const { name, formatter, stored, edits } = history;
  const version = ruleVersionAt(history, at);
  if (history.editsCut && at < (edits.at(-1)?.at ?? 0))
    return forgotten(
      'It is also before the oldest edit on record, so the rule of that time is unknown.',
    );
  if (!version || at <= version.createdAt) {
    const removal = edits.find((edit) => edit.action === 'removed' && edit.at < at);
    if (removal)
      return {
        verdict: 'Removed',
        sentences: [`The schedule did not exist then: it was ${formatter.attribution(removal)}.`],
      };
    if (!version) return forgotten('The schedule has been removed.');
    return {
      verdict: 'NotCreated',
      sentences: [
        `The schedule did not exist yet: it was created at ${formatter.time(version.createdAt)}.`,
        'Ticks begin after that; "backfill" runs earlier ones.',
      ],
    };
  }

  const rule = ruleOf(name, version);
  if (!rule)
    return {
      verdict: 'NotProduced',
      sentences: [
        `The rule cannot be read here${stored?.halted ? `, and the producer has halted it: ${stored.halted}` : ''}.`,
      ],
    };
  if (!isTick(rule, at)) return notATick(history, at, version, rule);
  if (!stored || version.endedBy || (at <= stored.cursor && at <= history.now))
    return forgotten(
      'It was a tick and had an outcome; the history limits or ttlSecondsAfterFinished have since removed it.',
    );
  return at > history.now ? upcoming(history, stored, at) : unproduced(producers, stored);
}

function forgotten(detail: string): AbsenceExplanation {
  return { verdict: 'Forgotten', sentences: ['History no longer reaches that far.', detail] };
}

function notATick(
  history: ScheduleHistory,
  at: number,
  version: NonNullable<ReturnType<typeof ruleVersionAt>>,
  rule: Rule,
): AbsenceExplanation {
  const { name, formatter, edits } = history;
  const nearest = [tickBefore(history, at), tickAfter(history, at)].filter(
    (tick) => tick !== undefined,
  );
  const { endedBy } = version;
  const changed =
    endedBy &&
    JSON.stringify(version.rule) !== JSON.stringify(whenOf(history.stored?.definition ?? {}));
  const earlier = edits.find(
    (edit) =>
      edit.before !== undefined &&
      edit.at < at &&
      isTick(ruleOf(name, JSON.parse(edit.before) as RuleVersion), at),
  );
  const sentences = [
    `That ${at > history.now ? 'is' : 'was'} not a tick of this schedule.`,
    `${changed ? 'It had another definition then' : 'The rule is'}: ${describeTiming(name, version.rule)}${rule.zone.name === 'UTC' ? '' : `, in ${rule.zone.name}`}.`,
    changed && `It was ${formatter.attribution(endedBy)}.`,
    earlier && `It would have been one, but the schedule was ${formatter.attribution(earlier)}.`,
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
  const dueAt = exception && 'dueAt' in exception ? exception.dueAt : timetableOf(stored).dueAt(at);
  const skipped = (why: string): string => `As things stand it will be skipped, because ${why}.`;
  let prediction = `It will be due ${dueAt === at ? 'then' : `at ${formatter.time(dueAt ?? at)}`}.`;
  if (exception && 'settled' in exception) prediction = 'It had its outcome ahead of its time.';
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
