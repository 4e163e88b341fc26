import type { RunReason, WaitReason } from '#core';
import type { Damage } from '../damage.js';
import type { LuaList } from './lua-list.js';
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

export interface QueueLoad {
  /** The queue's name. */
  name: string;
  /** How many runs are due and not started. */
  waiting: number;
  /** How many attempts are under way. */
  running: number;
  /** How many runs are not yet due, or are held back by another run. */
  later: number;
  /** When the longest wait began. */
  oldest?: number;
  /** Whether the queue is paused. */
  paused: boolean;
  /** Whether it has a concurrency limit or a rate limit. */
  limited: boolean;
  /** The runs that no live worker can take. `needs` is a job's name, `command` or `http`. */
  unserved: { needs: string; reason: WaitReason; count: number }[];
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
      damage: LuaList<Damage>;
      full: boolean;
      queues: LuaList<
        Omit<QueueLoad, 'unserved'> & { unserved: LuaList<QueueLoad['unserved'][number]> }
      >;
    };
  };
  'read-queues': { input: { limit: number }; output: LuaList<string> };
  'limit-queues': { input: { token: string; wanted: Record<string, number> }; output: undefined };
  alerts: {
    input: AlertTurn;
    output: { held: boolean; waitMs?: number; alerts?: LuaList<string>; dropped?: number };
  };
  presence: {
    input: { id: string } | { id: string; about: string; clock: number; leaseMs: number };
    output: undefined;
  };
  'read-processes': { input: object; output: LuaList<StoredProcess> };
  upgrade: { input: { raise: boolean }; output: { quietMs: number } | { done: boolean } };
}
