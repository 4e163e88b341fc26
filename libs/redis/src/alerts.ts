import type { Failing } from './overview.js';
import type { Partition } from './partition.js';

export type Condition = 'ScheduleOverdue' | 'NoWorker';

export interface StoredAlert {
  status: 'firing' | 'resolved';
  at: number;
  incident:
    | (Failing & { kind: 'RunFailed'; endedBy?: string })
    | { kind: Condition; since: number; message: string };
}

export interface AlertTurn {
  sender: string;
  leaseMs: number;
  delivered?: string;
  resign?: true;
  conditions?: Partial<Record<Condition, string>>;
  graceMs?: number;
}

/** See alerts.lua. `alert` is a StoredAlert as JSON, and is handed back as it is once delivered. */
export async function takeAlertTurn(
  partition: Partition,
  turn: AlertTurn,
): Promise<{ held: boolean; alert?: string }> {
  return (await partition.call<{ held: boolean; alert?: string }>('alerts', turn)).result;
}
