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
  which: { names: string[] } | { limit: number; after?: string },
): Promise<Reply<StoredSchedule[]>> {
  const { now, result } = await store.call<LuaList<EncodedSchedule>>('read-schedules', which);
  return { now, result: decodeSchedules(result) };
}

export async function readOwned(store: Store, owner: string): Promise<string[]> {
  return listOf((await store.call<LuaList<string>>('read-owned', { owner })).result);
}

/** Returns false, having changed nothing, if a schedule is no longer as it was read at `at`. */
export async function changeSchedules(
  store: Store,
  at: number,
  changes: Change[],
  resources?: ResourceChanges,
): Promise<boolean> {
  const encoded = changes.map(({ arrears, to, ...change }) => ({
    ...change,
    arrears: arrears && { plan: arrears.plan, template: encodeTemplate(arrears.template) },
    to: to && {
      ...to,
      definition: JSON.stringify(to.definition),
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
      changes: encoded,
      resources: resources && encodeResourceChanges(resources),
    })
  ).result;
}
