import type { RunReason } from '#core';
import type { Damage } from '../damage.js';
import type { LuaList } from './lua-list.js';
import type { QueueLoad } from './queues.js';
import type { StalledFromLua } from './repair.js';

/** How many items there are, and the first few of them. */
export interface Some<Item> {
  /** How many there are in all. */
  count: number;
  /** The first few. */
  first: Item[];
}

/** A schedule or job whose latest outcome, of success and failure, was failure. */
export interface Failing {
  schedule?: string;
  job?: string;
  since: number;
  count: number;
  run: string;
  reason: RunReason;
}

/** See model/retrying.lua. */
export interface RetryingRun {
  run: string;
  schedule?: string;
  job?: string;
  attempts: number;
  cause?: string;
  error?: string;
}

export type Condition = 'ScheduleOverdue' | 'NoWorker';

export interface AlertTurn {
  sender: string;
  leaseMs: number;
  delivered?: { alerts: string[]; dropped: number };
  pauseMs?: number;
  limit?: number;
  resign?: true;
  conditions?: Partial<Record<Condition, string>>;
  graceMs?: number;
}

export interface StoredProcess {
  id: string;
  /** JSON. */
  about: string;
  skewMs: number;
  startedAt: number;
}

type SomeFromLua<Item> = { count: number; first: LuaList<Item> };

export interface OperationScripts {
  overview: {
    input: { limit: number; overdueMs: number };
    output: {
      schedules: number;
      overdue: SomeFromLua<{ schedule: string; tick?: number }>;
      halted: SomeFromLua<{ schedule: string; why: string }>;
      stalled: StalledFromLua;
      failing: SomeFromLua<Failing>;
      retrying: SomeFromLua<RetryingRun>;
      damage: LuaList<Damage>;
      full: boolean;
      queues: LuaList<QueueLoad>;
    };
  };
  alerts: {
    input: AlertTurn;
    output: { held: boolean; waitMs?: number; alerts?: LuaList<string>; dropped?: number };
  };
  presence: {
    input:
      | { id: string }
      | { id: string; about: string; clock: number; uptimeMs: number; leaseMs: number };
    output: undefined;
  };
  'read-processes': { input: object; output: LuaList<StoredProcess> };
  sessions: {
    input: { stop?: string[]; start?: { id: string; ms: number }; check?: string[] };
    output: LuaList<string>;
  };
  upgrade: { input: { raise: boolean }; output: { quietMs: number } | { done: boolean } };
}
