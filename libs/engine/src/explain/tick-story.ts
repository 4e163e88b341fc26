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
import type { Era, StoredEdit, StoredSchedule } from '#redis';
import { timetableOf } from '../schedules/rule.js';
import type { Voice } from './voice.js';

/** Why the ledger has no entry for an instant. */
export type Absence =
  'NotCreated' | 'Removed' | 'NotATick' | 'Upcoming' | 'NotProduced' | 'Forgotten';

export interface Story {
  verdict: Absence;
  sentences: string[];
  /** The ticks on either side of an instant that is not one. */
  nearest?: string[];
}

export interface Past {
  name: string;
  now: number;
  voice: Voice;
  stored: StoredSchedule | undefined;
  /** Newest first. */
  edits: StoredEdit[];
  editsCut: boolean;
}

/** The rule in force at an instant, and the edit that ended it. Nothing after a removal. */
export function eraAt(
  { stored, edits }: Past,
  at: number,
): (Era & { endedBy?: StoredEdit }) | undefined {
  const endedBy = edits.findLast((edit) => edit.before !== undefined && edit.at >= at);
  if (endedBy) return { ...(JSON.parse(endedBy.before ?? '') as Era), endedBy };
  return (
    stored && { rule: stored.definition, anchors: stored.anchors, createdAt: stored.createdAt }
  );
}

/** Nothing if this host cannot read it. */
export function ruleOf(name: string, { rule, anchors, createdAt }: Era): Rule | undefined {
  return collect([], [], () => new Rule(rule, { name, since: createdAt, anchors }));
}

export const isTick = (rule: Rule | undefined, at: number): boolean =>
  rule?.next(at - 1)?.at === at;

/** Each rule that the schedule has had, oldest first, with the span in which it had it. */
function reigns({
  name,
  stored,
  edits,
}: Past): { rule: Rule | undefined; from: number; to: number }[] {
  const ended = edits
    .toReversed()
    .flatMap(({ before, at }) =>
      before === undefined ? [] : { era: JSON.parse(before) as Era, to: at },
    );
  const all = [
    ...ended,
    ...(stored ? [{ era: { ...stored, rule: stored.definition }, to: Infinity }] : []),
  ];
  return all.map(({ era, to }, index) => ({
    rule: ruleOf(name, era),
    from: Math.max(era.createdAt, all[index - 1]?.to ?? 0),
    to,
  }));
}

export function tickAfter(past: Past, at: number): number | undefined {
  return reigns(past).flatMap(({ rule, from, to }) =>
    rule ? ticksAfter(rule, Math.max(at, from), 1, to) : [],
  )[0];
}

function tickBefore(past: Past, at: number): number | undefined {
  return reigns(past)
    .map(({ rule, from, to }) => ({
      tick: rule && from < at ? lastTickUpTo(rule, Math.min(at, to)) : undefined,
      from,
    }))
    .findLast(({ tick = 0, from }) => tick > from)?.tick;
}

/** Explains an instant for which the ledger has no run. */
export function tellAbsence(past: Past, at: number, producers: number): Story {
  const { name, voice, stored, edits } = past;
  const era = eraAt(past, at);
  if (past.editsCut && at < (edits.at(-1)?.at ?? 0))
    return forgotten(
      'It is also before the oldest edit on record, so the rule of that time is unknown.',
    );
  if (!era || at <= era.createdAt) {
    const removal = edits.find((edit) => edit.action === 'removed' && edit.at < at);
    if (removal)
      return {
        verdict: 'Removed',
        sentences: [`The schedule did not exist then: it was ${voice.deed(removal)}.`],
      };
    if (!era) return forgotten('The schedule has been removed.');
    return {
      verdict: 'NotCreated',
      sentences: [
        `The schedule did not exist yet: it was created at ${voice.time(era.createdAt)}.`,
        'Ticks begin after that; "backfill" runs earlier ones.',
      ],
    };
  }

  const rule = ruleOf(name, era);
  if (!rule)
    return {
      verdict: 'NotProduced',
      sentences: [
        `The rule cannot be read here${stored?.halted ? `, and the producer has halted it: ${stored.halted}` : ''}.`,
      ],
    };
  if (!isTick(rule, at)) return notATick(past, at, era, rule);
  if (!stored || era.endedBy || (at <= stored.cursor && at <= past.now))
    return forgotten(
      'It was a tick and had an outcome; the history limits or ttlSecondsAfterFinished have since removed it.',
    );
  return at > past.now ? upcoming(past, stored, at) : unproduced(producers, stored);
}

function forgotten(detail: string): Story {
  return { verdict: 'Forgotten', sentences: ['History no longer reaches that far.', detail] };
}

function notATick(
  past: Past,
  at: number,
  era: NonNullable<ReturnType<typeof eraAt>>,
  rule: Rule,
): Story {
  const { name, voice, edits } = past;
  const nearest = [tickBefore(past, at), tickAfter(past, at)].filter((tick) => tick !== undefined);
  const { endedBy } = era;
  const changed =
    endedBy && JSON.stringify(era.rule) !== JSON.stringify(whenOf(past.stored?.definition ?? {}));
  const earlier = edits.find(
    (edit) =>
      edit.before !== undefined &&
      edit.at < at &&
      isTick(ruleOf(name, JSON.parse(edit.before) as Era), at),
  );
  const sentences = [
    `That ${at > past.now ? 'is' : 'was'} not a tick of this schedule.`,
    `${changed ? 'It had another definition then' : 'The rule is'}: ${describeTiming(name, era.rule)}${rule.zone.name === 'UTC' ? '' : `, in ${rule.zone.name}`}.`,
    changed && `It was ${voice.deed(endedBy)}.`,
    earlier && `It would have been one, but the schedule was ${voice.deed(earlier)}.`,
    at < rule.startAt && `Nothing fires before ${voice.time(rule.startAt)}.`,
    nearest.length > 0
      ? `The nearest ${nearest.length > 1 ? 'ticks are' : 'tick is'} ${nearest.map((tick) => voice.time(tick)).join(' and ')}.`
      : 'It has no ticks.',
  ];
  return {
    verdict: 'NotATick',
    sentences: sentences.filter((one) => typeof one === 'string'),
    nearest: nearest.map(toIso),
  };
}

function upcoming({ now, voice }: Past, stored: StoredSchedule, at: number): Story {
  const exception = stored.exceptions?.[at];
  const dueAt = exception && 'dueAt' in exception ? exception.dueAt : timetableOf(stored).dueAt(at);
  const skipped = (why: string): string => `As things stand it will be skipped, because ${why}.`;
  let fate = `It will be due ${dueAt === at ? 'then' : `at ${voice.time(dueAt ?? at)}`}.`;
  if (exception && 'settled' in exception) fate = 'It had its outcome ahead of its time.';
  else if (heldThrough(stored.definition, stored) >= (dueAt ?? at))
    fate = skipped(`the schedule is ${stored.definition.suspend ? 'suspended' : 'paused'}`);
  else if (exception && 'skip' in exception) fate = skipped('an operator asked for that');
  else if (dueAt === undefined) fate = skipped('it falls outside "only" or inside "except"');
  return {
    verdict: 'Upcoming',
    sentences: [`That tick is still to come, in ${describeSpan(at - now)}.`, fate],
  };
}

function unproduced(producers: number, { halted }: StoredSchedule): Story {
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
