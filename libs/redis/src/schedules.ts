import {
  type Anchors,
  type Handover,
  hasLabels,
  type NextWake,
  type Plan,
  type PlanStep,
  type Position,
  type Template,
  type Timing,
} from '#core';
import { foldCase, foldsFor, labelIn } from './name-search.js';
import type { Partition, Reply } from './partition.js';
import {
  encodeCalendarAndWindowChanges,
  type CalendarAndWindowChanges,
} from './calendars-and-windows.js';
import { compareBytes } from './scatter.js';
import { decodeSchedules, type StoredSchedule } from './schedule-record.js';
import { listOf } from './scripts/lua-list.js';
import type { EditEntry, GraphRead, ReplicasVersion } from './scripts/schedules.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

/** What decided a schedule's ticks until an edit. */
export interface RuleVersion {
  rule: Timing;
  anchors: Anchors;
  createdAt: number;
  handover?: Handover;
  /** As `ruleKnownAfter`. */
  knownAfter?: number;
}

/** See change.lua. */
export interface Change {
  name: string;
  revision?: number;
  entry: EditEntry;
  overdueTicks?: { plan: Plan; template: Template };
  owner?: string;
  /** The old definition's rule, unless the new one has the same. */
  endedRule?: RuleVersion;
  /** When the next tick is due that the handover depends on. The change is refused from then on. */
  validUntil?: number;
  to?: NextWake &
    Pick<
      StoredSchedule,
      'definition' | 'anchors' | 'pause' | 'notBefore' | 'handover' | 'ruleKnownAfter'
    > & {
      /** Added to those that it has. */
      exceptions?: Position['exceptions'];
      /** The ticks whose exceptions go. */
      withdrawn?: number[];
      /** What becomes of a tick that is past but not due yet. */
      restaged?: { step: PlanStep; template: Template };
      startAt: number;
      /** For a start run that is still waiting for `startAt`. */
      startTemplate?: Template;
      startRun?: { at: number; template: Template };
    };
}

export async function readSchedule(
  store: Store,
  name: string,
): Promise<{ now: number; stored: StoredSchedule | undefined }> {
  const { now, result } = await readSchedules(store.partitionOf(name), [name]);
  return { now, stored: result[0] };
}

export async function readSchedules(
  partition: Partition,
  names: string[],
): Promise<Reply<StoredSchedule[]>> {
  const { now, result } = await partition.call('read-schedules', {
    names,
  });
  return { now, result: await decodeSchedules(partition, result) };
}

/** The next schedules by name that may match; their labels are still to be checked. */
export async function scanSchedules(
  store: Store,
  {
    labels = {},
    search,
    ...page
  }: { labels?: Record<string, string>; search?: string; limit: number; after?: string },
): Promise<{ now: number; schedules: StoredSchedule[]; last?: string }> {
  const needlesOf = (pairs: Record<string, string> = {}): string[] =>
    Object.entries(pairs).map((pair) => pair.map((text) => JSON.stringify(text)).join(':'));
  const [folded, label] = [search && foldCase(search), labelIn(search)];
  const input = {
    ...page,
    search: folded,
    folds: folded ? foldsFor(folded) : undefined,
    orNeedle: needlesOf(label)[0],
    needles: needlesOf(labels),
  };
  const replies = await Promise.all(
    store.partitions.map(async (partition) => {
      const { now, result } = await partition.call('scan-schedules', input);
      return {
        now,
        last: result.last,
        schedules: await decodeSchedules(partition, result.schedules),
      };
    }),
  );
  // What lies beyond the least that any partition has looked at is left for the next page.
  const [last] = replies.flatMap((reply) => reply.last ?? []).sort(compareBytes);
  const found = replies
    .flatMap(({ schedules }) => schedules)
    .filter(({ name }) => last === undefined || compareBytes(name, last) <= 0)
    // A needle may have been found in a payload.
    .filter(
      ({ name, definition }) =>
        !label || foldCase(name).includes(folded ?? '') || hasLabels(definition.labels, label),
    )
    .sort((a, b) => compareBytes(a.name, b.name));
  return { now: replies[0]?.now ?? 0, schedules: found, last };
}

export async function readOwned(
  partition: Partition,
  owners: string[],
  withNames?: boolean,
): Promise<{ names: string[]; cutovers: string[] }> {
  const [names, cutovers] = [new Set<string>(), new Set<string>()];
  for (const owner of owners) {
    let cursor = withNames ? '0' : undefined;
    do {
      const { result } = await partition.call('read-owned', { owner, cursor });
      for (const name of listOf(result.names)) names.add(name);
      if (result.cutover !== undefined) cutovers.add(result.cutover);
      ({ cursor } = result);
    } while (cursor !== undefined);
  }
  return { names: [...names], cutovers: [...cutovers] };
}

/** Returns false, having changed nothing, if a schedule is no longer as it was read at `at`. */
export async function changeSchedules(
  partition: Partition,
  at: number,
  changes: Change[],
  {
    by,
    calendarsAndWindows,
    replicas,
    graph,
  }: {
    by: string;
    calendarsAndWindows?: CalendarAndWindowChanges;
    replicas?: ReplicasVersion;
    graph?: GraphRead;
  },
): Promise<boolean> {
  const encoded = changes.map(({ overdueTicks, to, endedRule, ...change }) => ({
    ...change,
    endedRule: endedRule && JSON.stringify(endedRule),
    overdueTicks: overdueTicks && {
      plan: overdueTicks.plan,
      template: encodeTemplate(overdueTicks.template),
    },
    to: to && {
      ...to,
      definition: JSON.stringify(to.definition),
      handover: to.handover && JSON.stringify(to.handover),
      cutoverAt: to.definition.cutoverAt,
      uses: to.definition.references && Object.keys(to.definition.references),
      after: to.definition.after,
      restaged: to.restaged && { ...to.restaged, template: encodeTemplate(to.restaged.template) },
      startTemplate: to.startTemplate && encodeTemplate(to.startTemplate),
      startRun: to.startRun && {
        id: partition.newRunId(),
        at: to.startRun.at,
        template: encodeTemplate(to.startRun.template),
        suspended: to.definition.suspend,
        oneOff: to.definition.oneOff,
      },
    },
  }));
  const { result } = await partition.call('change', {
    at,
    by,
    replicas,
    graph,
    changes: encoded,
    calendarsAndWindows: calendarsAndWindows && encodeCalendarAndWindowChanges(calendarsAndWindows),
  });
  // If this process dies here, the sweep goes on with it.
  for (let more = result.removing; more;)
    ({ result: more } = await partition.call('continue-removals', {}));
  return result.made;
}
