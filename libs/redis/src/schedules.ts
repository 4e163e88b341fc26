import type {
  Anchors,
  Outlook,
  Plan,
  Position,
  RunReason,
  RunState,
  Schedule,
  Template,
} from '#core';
import { encodeResourceChanges, type ResourceChanges } from './resources.js';
import type { RosterVersion } from './roster.js';
import { listOf, type LuaList } from './scripts.js';
import type { Reply, Store } from './store.js';
import { encodeTemplate, newRunId } from './template.js';

export interface StoredSchedule extends Position {
  name: string;
  owner: string;
  definition: Schedule;
  /** Changes with every edit, and is never used twice. */
  revision: number;
  createdAt: number;
  updatedAt: number;
  anchors: Anchors;
  next?: number;
  lastSuccess?: number;
  /** When it was last resumed, or its rule changed. No tick is moved back to before then. */
  notBefore?: number;
  /** A one-off job's run, and its outcome once it has one. */
  oneOff?: { run: string; state?: RunState; reason?: RunReason };
  /** When its start run is due, if that had to wait for `startAt`. */
  startRunAt?: number;
  /** Why no producer can work on it. */
  halted?: string;
}

export type EncodedSchedule = Omit<StoredSchedule, 'definition'> & { definition: string };

/** See change.lua. */
export interface Change {
  name: string;
  revision?: number;
  arrears?: { plan: Plan; template: Template };
  owner?: string;
  to?: Outlook &
    Pick<StoredSchedule, 'definition' | 'anchors' | 'pause' | 'notBefore'> & {
      /** Added to those that it has. */
      exceptions?: Position['exceptions'];
      startAt: number;
      /** For a start run that is still waiting for `startAt`. */
      startTemplate?: Template;
      startRun?: { at: number; template: Template };
    };
}

export function decodeSchedules(list: LuaList<EncodedSchedule>): StoredSchedule[] {
  return listOf(list).map((stored) => ({
    ...stored,
    definition: JSON.parse(stored.definition) as Schedule,
  }));
}

export async function readSchedules(
  store: Store,
  which: { names: string[] },
): Promise<Reply<StoredSchedule[]>> {
  const { now, result } = await store.call<LuaList<EncodedSchedule>>('read-schedules', which);
  return { now, result: decodeSchedules(result) };
}

/** Up to `limit` schedules that may match; their labels are still to be checked. */
export async function scanSchedules(
  store: Store,
  {
    labels = {},
    search,
    ...page
  }: { labels?: Record<string, string>; search?: string; limit: number; after?: string },
): Promise<{ now: number; schedules: StoredSchedule[]; last?: string }> {
  const { now, result } = await store.call<{ schedules: LuaList<EncodedSchedule>; last?: string }>(
    'scan-schedules',
    {
      ...page,
      search: search?.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
      needles: Object.entries(labels).map((pair) =>
        pair.map((text) => JSON.stringify(text)).join(':'),
      ),
    },
  );
  return { now, schedules: decodeSchedules(result.schedules), last: result.last };
}

export async function readOwned(
  store: Store,
  owners: string[],
  withNames?: boolean,
): Promise<{ names: string[]; cutovers: string[] }> {
  const { result } = await store.call<{ names: LuaList<string>; cutovers: LuaList<string> }>(
    'read-owned',
    { owners, withNames },
  );
  return { names: listOf(result.names), cutovers: listOf(result.cutovers) };
}

/** Returns false, having changed nothing, if a schedule is no longer as it was read at `at`. */
export async function changeSchedules(
  store: Store,
  at: number,
  changes: Change[],
  resources?: ResourceChanges,
  roster?: RosterVersion,
): Promise<boolean> {
  const encoded = changes.map(({ arrears, to, ...change }) => ({
    ...change,
    arrears: arrears && { plan: arrears.plan, template: encodeTemplate(arrears.template) },
    to: to && {
      ...to,
      definition: JSON.stringify(to.definition),
      cutoverAt: to.definition.cutoverAt,
      uses: to.definition.references && Object.keys(to.definition.references),
      startTemplate: to.startTemplate && encodeTemplate(to.startTemplate),
      startRun: to.startRun && {
        id: newRunId(),
        at: to.startRun.at,
        template: encodeTemplate(to.startRun.template),
        suspended: to.definition.suspend,
        oneOff: to.definition.oneOff,
      },
    },
  }));
  return (
    await store.call<boolean>('change', {
      at,
      roster,
      changes: encoded,
      resources: resources && encodeResourceChanges(resources),
    })
  ).result;
}
