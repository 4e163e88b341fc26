import type { Anchors, NextWake, Plan, PlanStep, Position } from '#core';
import type { EncodedTemplate } from '../template.js';
import type { LuaList } from './lua-list.js';

/** A tick whose own time has passed, and whose run is not due yet. */
export interface StagedTick {
  at: number;
  dueAt: number;
  skipped?: boolean;
  postponed?: boolean;
}

export type EncodedSchedule = [
  name: string,
  state: string,
  /** False if it is lost. */
  definition: string | false,
  lastSuccess: number | false,
  staged: LuaList<StagedTick> | false,
  stalledUntil?: number,
];

/**
 * What the ledger knows of a past tick's work. It is `missing` if it failed, was skipped or
 * cancelled, or dates from before the schedule.
 */
export type TickStanding = 'succeeded' | 'unfinished' | 'unknown' | 'missing';

/** The kinds of change that `schedules.edits` lists. */
export type EditAction =
  | 'created'
  | 'rewound'
  | 'edited'
  | 'adopted'
  | 'removed'
  | 'paused'
  | 'resumed'
  | 'skipped'
  | 'unskipped'
  | 'postponed'
  | 'triggered'
  | 'cancelled'
  | 'retried'
  | 'backfilled';

/** One thing that was done to a schedule. */
export interface EditEntry {
  action: EditAction;
  fields?: string[];
  note?: string;
  tick?: number;
  until?: number;
  run?: string;
  count?: number;
  /** A RuleVersion, as JSON. */
  before?: string;
}

/** See model/past-rules.lua. */
export interface EncodedPastRule {
  version: string;
  since?: number;
  until: number;
  endedAt: number;
  backfilled?: number;
  settled?: number[];
}

/** An instant whose standing is asked for. */
export interface PastTick {
  at: number;
  /** The tick before it, under the same rule. */
  previous?: number;
  /** The rule of its time is not known, so its work may have been done for another instant. */
  uncertain?: true;
}

/** The version of an owner's set of live replicas on which a change was decided. See declare.lua. */
export interface ReplicasVersion {
  owner: string;
  version: string;
}

/** What a change relies on, of the upstreams in its partition. See Graph in change.lua. */
export interface GraphRead {
  upstreams: { name: string; revision?: number }[];
  released: string[];
}

/** The indexes that a calendar or window can be found by. */
export type Tag = 'windows' | 'limits' | `owner:${string}` | `group:${string}`;

/** See model/calendars-and-windows.lua. */
export interface Revisions {
  definitions: number;
  users: number;
}

export interface EncodedCalendarAndWindowChanges {
  revisions: Revisions;
  writes: { id: string; to?: { owner: string; definition: string; tags: Tag[] } }[];
}

/** See NewDefinition in lifecycle/definitions.lua. */
interface EncodedDefinition extends NextWake, Pick<Position, 'pause' | 'exceptions'> {
  definition: string;
  anchors: Anchors;
  notBefore?: number;
  withdrawn?: number[];
  restaged?: { step: PlanStep; template: EncodedTemplate };
  handover?: string;
  ruleKnownAfter?: number;
  cutoverAt?: string;
  uses?: string[];
  after?: string[];
  startAt: number;
  startTemplate?: EncodedTemplate;
  startRun?: {
    id: string;
    at: number;
    template: EncodedTemplate;
    suspended?: boolean;
    oneOff?: boolean;
  };
}

type PlannedTicks = { plan: Plan; template: EncodedTemplate };

export interface ScheduleScripts {
  change: {
    input: {
      at: number;
      by: string;
      changes: {
        name: string;
        revision?: number;
        overdueTicks?: PlannedTicks;
        owner?: string;
        to?: EncodedDefinition;
        endedRule?: string;
        validUntil?: number;
        entry: EditEntry;
      }[];
      calendarsAndWindows?: EncodedCalendarAndWindowChanges;
      replicas?: ReplicasVersion;
      graph?: GraphRead;
    };
    output: { made: boolean; removing: boolean };
  };
  'continue-removals': { input: object; output: boolean };
  claim: {
    input: { producer: string; partition: number; token?: string; leaseMs: number; limit: number };
    output:
      | { sweep: boolean }
      | {
          sweep: boolean;
          token: string;
          schedules: LuaList<EncodedSchedule>;
          wakeAt?: number;
          burstAt?: number;
          limits: boolean;
        };
  };
  produce: {
    input: {
      token: string;
      plans: ({ name: string; revision: number } & (
        PlannedTicks | { halted: string; retryAt: number }
      ))[];
    };
    output: boolean;
  };
  resign: { input: { producer: string; token?: string }; output: undefined };
  declare: {
    input: {
      owner: string;
      replica: string;
      leaseMs: number;
      startedAt?: number;
      known?: string;
      declaration?: string;
      leave?: true;
    };
    output: { version: string; startedAt?: number; joined: boolean; replicas?: LuaList<string> };
  };
  'read-schedules': { input: { names: string[] }; output: LuaList<EncodedSchedule> };
  'read-for-change': {
    input: { names: string[]; withinMs: number };
    output: {
      schedules: LuaList<EncodedSchedule>;
      recent: LuaList<{ name: string; rules: LuaList<EncodedPastRule>; floor?: number }>;
    };
  };
  'read-past': {
    input: { name: string };
    output: {
      schedules: LuaList<EncodedSchedule>;
      rules: LuaList<EncodedPastRule>;
      edits: LuaList<string>;
      editsCut: boolean;
    };
  };
  'read-standing': { input: { name: string; tick: PastTick }; output: TickStanding };
  'scan-schedules': {
    input: {
      limit: number;
      after?: string;
      search?: string;
      folds?: Record<string, string>;
      orNeedle?: string;
      needles: string[];
    };
    output: { schedules: LuaList<EncodedSchedule>; last?: string };
  };
  'read-owned': {
    input: { owner: string; cursor?: string };
    output: { cutover?: string; names: LuaList<string>; cursor?: string };
  };
  'read-calendars-and-windows': {
    input: { ids: string[]; tags: Tag[]; usersOf: string[] };
    output: {
      calendarsAndWindows: LuaList<{ id: string; owner: string; definition: string }>;
      users: LuaList<string>;
      revisions: Revisions;
    };
  };
}
