import type {
  Amounts,
  AttemptCause,
  FailureAction,
  RunReason,
  RunState,
  StopCause,
  StoredPolicy,
  Wait,
  WorkKind,
} from '#core';
import type { Digits, LuaList } from './lua-list.js';
import type { StalledFromLua } from './repair.js';

/** See Worker in model/workers.lua. */
export interface EncodedWorker {
  id: string;
  leaseMs: number;
  queues: string[];
  can: Record<string, StoredPolicy>;
  capacity?: Amounts;
  isolates?: boolean;
}

/** What a worker has free, beside its slots. */
export interface Offer {
  /** What is left of its capacity. */
  free?: Amounts;
  /** How many warm processes it has idle. */
  processes?: number;
  /** How many more it is starting. */
  warming?: number;
}

/** The right to make one attempt and report on it. */
export interface Lease {
  task: string;
  token: string;
}

/** New lines of an attempt's output, and the first line that is still to be kept. */
export interface OutputUpdate {
  lines: { number: number; json: string }[];
  keepFrom: number;
}

/** How an attempt ended. One without a cause succeeded. `result` and `progress` are JSON. */
export interface Report {
  cause?: AttemptCause;
  action?: FailureAction;
  error?: string;
  exitCode?: number;
  httpStatus?: number;
  /** What its `RetryAfter`, or its reply's `Retry-After` header, asks for. */
  wait?: Wait;
  /** The steps for which its handler has suspended. */
  waitsFor?: string[];
  /** The step that its handler is in, or has failed in. False once it has left its steps. */
  step?: string | false;
  result?: string;
  /** The handler returned something that cannot be kept. */
  resultDropped?: true;
  /** Its handler is still running, and keeps its group's slot. */
  overrunning?: boolean;
  progress?: string;
  output?: OutputUpdate;
}

export interface Renewal extends Lease, Pick<Report, 'progress' | 'output' | 'step'> {
  stopping?: StopCause;
}

/** A group's slot, kept by a handler that has outlasted its attempt; see model/group-overruns.lua. */
export interface OverrunLease extends Lease {
  run: string;
  queue: string;
  group: string;
  returned?: boolean;
}

/** See lifecycle/grant.lua. Every attempt has one, and Lua writes a list much faster than a map. */
export type EncodedGrant = [
  task: string,
  id: string,
  scheduledAt: Digits,
  work: string,
  group: string | false,
  details?: GrantDetails,
];

/** What is unusual about an attempt. */
export interface GrantDetails {
  /** Unless it is the first. */
  attempt?: number;
  /** What its lateness counts from, unless that is `scheduledAt`. */
  dueAt?: number;
  schedule?: string;
  lastSuccess?: number;
  idempotencyKey?: string;
  labels?: Record<string, string>;
  /** The trace context of whoever enqueued it; see trace-context.ts. */
  trace?: string;
  index?: number;
  /** For a run that needs several: which one its steps belong to. */
  completion?: number;
  /** How many steps the run has stored. */
  steps?: number;
  parent?: string;
  /** What is left of `activeDeadlineSeconds`. */
  deadlineMs?: number;
  timeoutMs?: number;
  graceMs?: number;
  failurePolicy?: string;
  requests?: Amounts;
  memoryLimit?: number;
  isolated?: boolean;
  upstreams?: { name: string; id: string; at: number }[];
  /** JSON, by upstream. */
  upstreamResults?: Record<string, string>;
  /** For a foreign job, the fields and values of its hash. */
  fields?: string[];
}

/** A foreign job whose run is over, for BullMQ's own script to finish. */
export interface Handover {
  jobId: string;
  fields: string[];
  run?: { id: string; state: RunState; reason?: RunReason };
  /** Why the run failed, if it did. */
  error?: string;
}

/** What decides which workers can take a run. */
export interface Need {
  job?: string;
  kind?: WorkKind;
  queue: string;
  policy: StoredPolicy;
}

export interface Refusal {
  reason: 'HandlerNotFound' | 'NotAllowed' | 'Unschedulable';
  short?: keyof Amounts | 'isolation' | 'queue';
}

/** One call of a worker on one queue; see commands/finish-and-fetch.lua. */
export interface Turn extends Offer {
  queue: string;
  token: string;
  reports: (Lease & Report)[];
  slots: number;
  recovering?: boolean;
}

export interface AttemptScripts {
  'finish-and-fetch': {
    input: Turn & { worker: EncodedWorker };
    output: {
      grants: LuaList<EncodedGrant>;
      handovers: LuaList<Handover>;
      processes: number;
      readyIn?: number;
    };
  };
  heartbeat: {
    input: Offer & {
      worker: EncodedWorker;
      attempts: Renewal[];
      overruns?: OverrunLease[];
      idleQueues?: string[];
    };
    output: {
      statuses: LuaList<'held' | StopCause>;
      readyIn: LuaList<number | false>;
      freed: LuaList<OverrunLease>;
    };
  };
  hold: { input: { queue: string; group?: string; wait: Wait }; output: undefined };
  'check-placement': {
    input: { needs: Need[]; worker?: EncodedWorker };
    output: LuaList<Refusal | false>;
  };
  sweep: { input: { expectedAt?: number }; output: { more: boolean; stalled: StalledFromLua } };
  'read-due': {
    input: object;
    output: {
      queues: LuaList<string>;
      relay: boolean;
      produceAt?: number;
      sweepAt?: number;
      readyAt?: number;
    };
  };
}
