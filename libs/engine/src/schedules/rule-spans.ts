import { MINUTE, ticksAfter } from '#core';
import type { PastRule, RuleVersion, SchedulePast, StoredEdit } from '#redis';
import { readVersion, TIMING_FIELDS, versionOf } from './rule-version.js';

/** A time in which one rule was in force. Its ticks up to `createdAt` are from before the schedule. */
export interface RuleSpan {
  version: RuleVersion;
  after: number;
  until: number;
  /**
   * What tells of the rule. The list of edits has neither its exclusions nor a handover, and the first
   * release backfilled its ticks under later rules. A guess is the oldest rule that is known after it.
   */
  source: 'rules' | 'edits' | 'guess';
  backfilled?: number;
}

/** Oldest first, from the beginning of time. They end where the schedule was removed, if it is now. */
export function ruleSpans(past: SchedulePast): RuleSpan[] {
  const rules = unbrokenRules(past);
  const spans = rules.flatMap((rule, index) => spansOf(rule, rules[index - 1], past));
  return withTimeBeforeCreation(past.name, spans);
}

export function spanAt(spans: RuleSpan[], at: number): RuleSpan | undefined {
  return spans.find(({ until }) => at <= until);
}

/** The latest rule, and those before it as far back as none is missing. */
function unbrokenRules({ stored, rules, edits }: SchedulePast): PastRule[] {
  const all = [...rules];
  if (stored) {
    const { ruleSince: since, backfilled } = stored;
    all.push({ ...versionOf(stored), since, backfilled, until: Infinity, endedAt: Infinity });
  }
  const removal = edits.find(({ action }) => action === 'removed');
  if (!stored && removal?.before && removal.at > (all.at(-1)?.endedAt ?? 0)) {
    // The first release removed it, and left only this.
    const { at, before } = removal;
    all.push({ ...(JSON.parse(before) as RuleVersion), knownAfter: at, until: at, endedAt: at });
  }
  const first = all.findLastIndex(
    ({ since }, index) => since === undefined || since !== all[index - 1]?.until,
  );
  return all.slice(first);
}

/** Where other rules may have been in force in a rule's time, the list of edits says which, as far as it goes. */
function spansOf(rule: PastRule, earlier: PastRule | undefined, past: SchedulePast): RuleSpan[] {
  const { until: start = -Infinity, endedAt: startedAt = -Infinity } = earlier ?? {};
  const changes = past.edits.filter(
    (edit) => edit.at > startedAt && edit.at < rule.endedAt && changesRule(edit),
  );
  const listedAfter = past.editsCut ? (past.edits.at(-1)?.at ?? Infinity) : -Infinity;

  const spans: RuleSpan[] = [];
  let { until } = rule;
  const addBackTo = (bound: number, span: Omit<RuleSpan, 'after' | 'until'>): void => {
    const after = Math.max(start, bound);
    // A rule that lasted no time still counts if it was backfilled.
    if (after < until || span.backfilled !== undefined) spans.unshift({ ...span, after, until });
    until = Math.min(after, until);
  };
  const ownAfter = Math.max(rule.since ?? -Infinity, changes[0]?.at ?? unchangedAfter(rule, past));
  let version: RuleVersion = rule;
  addBackTo(ownAfter, { version, source: 'rules', backfilled: rule.backfilled });
  for (const [index, { before = '' }] of changes.entries()) {
    const { only, except, onExcluded, references } = version.rule;
    version = JSON.parse(before) as RuleVersion;
    version.rule = { ...version.rule, only, except, onExcluded, references };
    addBackTo(changes[index + 1]?.at ?? listedAfter, { version, source: 'edits' });
  }
  addBackTo(start, { version, source: 'guess' });
  return spans;
}

/** For a rule of which no change is listed, the time after which there surely was none. */
function unchangedAfter({ knownAfter }: PastRule, { edits, editsCut }: SchedulePast): number {
  if (knownAfter === undefined) return -Infinity;
  const oldest = edits.at(-1)?.at ?? Infinity;
  // An edit is listed a moment after it was decided on. A list that begins later has been cut or lost.
  if (oldest > knownAfter + MINUTE) return knownAfter;
  return editsCut ? Math.min(oldest, knownAfter) : -Infinity;
}

function changesRule({ action, before, fields = [] }: StoredEdit): boolean {
  return (
    before !== undefined &&
    (action === 'removed' || fields.some((field) => TIMING_FIELDS.has(field)))
  );
}

/**
 * No rule was in force before the schedule. That time goes by the first one that was used, so that a
 * typo can be put right, but what a backfill has done cannot get new instants.
 */
export function firstUsed<Span extends Omit<RuleSpan, 'source'>>(
  name: string,
  spans: Span[],
): Span | undefined {
  const wasUsed = ({ version, after, until, backfilled }: Span): boolean => {
    const rule = readVersion(name, version)?.rule;
    const ticks = rule ? ticksAfter(rule, Math.max(after, version.createdAt), 1, until) : [];
    return backfilled !== undefined || ticks.length > 0;
  };
  return spans.slice(0, -1).find(wasUsed) ?? spans.at(-1);
}

function withTimeBeforeCreation(name: string, spans: RuleSpan[]): RuleSpan[] {
  const [first, ...others] = spans;
  if (first?.source !== 'rules') return spans;
  const used = firstUsed(name, spans);
  if (!used || used === first) return spans;
  const { createdAt } = first.version;
  return [
    { ...used, version: { ...used.version, createdAt }, after: -Infinity, until: createdAt },
    { ...first, after: createdAt },
    ...others,
  ];
}
