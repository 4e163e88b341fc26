import type { HeldReason, RunReason, RunState, WorkKind } from '#core';
import type { EncodedTemplate } from '../template.js';
import type { KeyStanding, UndecidedKey } from './key-owners.js';
import type { LuaList } from './lua-list.js';
import type { StoredStep } from './steps.js';
import type { PastTick, TickStanding } from './schedules.js';

/** What keeps a due run from being offered to a worker; see gates/all.lua. */
export interface Held {
  reason: HeldReason;
  scope: 'queue' | 'group';
  limit: 'paused' | 'hold' | 'concurrency' | 'rateLimit' | 'ordered';
  max?: number;
  duration?: number;
  /** When time alone will end it. */
  endsAt?: number;
  /** The first few of the runs that it waits for. */
  behind?: LuaList<string>;
  /** The first few runs whose handlers keep a slot, though their attempts have ended. */
  overrunning?: LuaList<string>;
}

/** See lifecycle/run-view.lua. All but the state is still JSON. */
export interface RunView {
  record: string;
  state: RunState;
  held?: Held;
  work?: string;
  attempts: LuaList<string>;
}

/** A wait that a handler has suspended for. */
export interface StepWait {
  step: StoredStep;
  /** The first few of its unfinished children. */
  children: LuaList<string>;
  isOver: boolean;
}

/** What a waiting run waits for. */
export interface Waiting {
  /** The runs that a gate makes it wait for. */
  blockers: string[];
  waits: StepWait[];
  held?: Held;
  /** When its next attempt is due, unless it is parked. */
  readyAt?: number;
  deadlineAt?: number;
}

/** When an enqueued run is due, and what may stand for it. */
export interface Timing {
  at?: number;
  delayMs?: number;
  key?: string;
  keyTtlMs?: number;
  keyLastsWhileOpen?: true;
  debounce?: { key: string; maxWaitMs?: number };
  /** See model/relay.lua. */
  relayed?: { from: number; number: string; place: number };
}

/** See lifecycle/run-filter.lua. */
export interface RunFilter {
  schedule?: string;
  job?: string;
  queue?: string;
  group?: string;
  parent?: string;
  state?: RunState;
  labels?: Record<string, string>;
  /** Part of the latest attempt's error. */
  error?: string;
  /** Inclusive bounds on `finishedAt`, or on `dueAt` for an unfinished run. */
  since?: number;
  through?: number;
  unfinished?: boolean;
  /** Leaves out the runs of schedules that have yet to fall due. */
  withoutUpcoming?: boolean;
}

/** A place in the order of runs. */
export interface RunPosition {
  at: number;
  id: string;
}

/** The runs between two places, newest first unless it says otherwise. */
export interface RunRange {
  before?: RunPosition;
  after?: RunPosition;
  oldestFirst?: boolean;
}

/** What a bulk action needs to know of a run. Its state is as stored, so never `scheduled`. */
export interface SelectedRun extends RunPosition {
  kind?: WorkKind;
  schedule?: string;
  state: RunState;
  reason?: RunReason;
}

export interface StoredFailure extends RunPosition {
  finishedAt: number;
  reason: RunReason;
  /** Its latest attempt's. */
  error?: string;
  retried?: true;
}

/** One call of `retryAll`, in all its steps. */
export interface BulkAction {
  id: string;
  beganAt: number;
}

/** `result` is JSON. */
export type Ending =
  | 'open'
  | 'missing'
  | { state: RunState; reason?: RunReason; result?: string; resultDropped?: true; error?: string };

export type RetryRefusal =
  'stretch' | 'removed' | 'succeeded' | 'unfinished' | 'children' | 'retried';

interface RunSummaryRecord extends RunPosition {
  dueAt?: number;
  state: RunState;
  reason?: RunReason;
  count?: number;
  through?: number;
}

export interface RunScripts {
  enqueue: {
    input: {
      runs: (Omit<EncodedTemplate, 'policy'> &
        Timing &
        KeyStanding & { id: string; policy?: EncodedTemplate['policy'] })[];
      token?: string;
    };
    output: (true | string)[] | { undecided: UndecidedKey[] };
  };
  trigger: {
    input: { id: string; by: string; name: string; revision: number; template: EncodedTemplate };
    output: boolean;
  };
  cancel: { input: { id: string; by: string }; output: boolean };
  retry: {
    input: {
      id: string;
      by: string;
      of: string;
      force?: boolean;
      fromScratch?: boolean;
      template?: EncodedTemplate;
    };
    output: RetryRefusal | 'missing' | undefined;
  };
  'cancel-many': {
    input: { ids: string[]; filter: RunFilter; by: string };
    output: LuaList<boolean>;
  };
  'retry-many': {
    input: {
      runs: { id: string; of: string }[];
      filter: RunFilter;
      templates: Record<string, EncodedTemplate>;
      action: BulkAction;
      by: string;
      force?: boolean;
      fromScratch?: boolean;
      dryRun?: boolean;
    };
    output: LuaList<boolean | RetryRefusal>;
  };
  'read-failures': {
    input: RunFilter & { limit: number };
    output: { runs: LuaList<StoredFailure>; more?: true };
  };
  'select-runs': {
    input: RunFilter & RunRange;
    output: { runs: LuaList<SelectedRun>; last?: RunPosition };
  };
  backfill: {
    input: {
      name: string;
      by: string;
      template: EncodedTemplate;
      ruleSince?: number;
      ticks: (PastTick & { id: string })[];
      runIf: TickStanding[];
      dryRun?: boolean;
    };
    output: LuaList<{ standing: TickStanding; runs: boolean }> | false | 'changed';
  };
  await: { input: { ids: string[] }; output: LuaList<Ending> };
  'read-run': { input: { id: string }; output: RunView | undefined };
  'read-runs': { input: { ids: string[] }; output: LuaList<RunView | false> };
  'read-by-key': { input: { job: string; key: string }; output: RunView | number | undefined };
  'read-wait': {
    input: { id: string };
    output: Omit<Waiting, 'blockers' | 'waits'> & {
      blockers: LuaList<string>;
      waits: LuaList<StepWait>;
    };
  };
  'read-output': {
    input: { id: string; after: Record<number, number> };
    output:
      | { ended: boolean; attempts: LuaList<{ attempt: number; lines: LuaList<string> }> }
      | undefined;
  };
  'read-events': {
    input: { after?: number; limit: number };
    output: { entries: LuaList<{ number: number; events: string }>; latest: number };
  };
  'read-tick': {
    input: { name: string; at?: number };
    output: {
      runs: LuaList<RunView>;
      stretch?: RunView;
      known: boolean;
    };
  };
  'read-run-summaries': {
    input: { names: string[]; from: number; to?: number; limit: number };
    output: LuaList<LuaList<RunSummaryRecord>>;
  };
  'scan-runs': {
    input: RunFilter & {
      limit: number;
      maxBytes: number;
      maxLookedAt?: number;
      before?: RunPosition;
    };
    output: { runs: LuaList<RunView>; last?: RunPosition };
  };
}
