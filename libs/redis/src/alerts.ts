import type { Partition } from './partition.js';
import type { AlertTurn, Condition, Failing } from './scripts/operations.js';

export interface StoredAlert {
  status: 'firing' | 'resolved';
  at: number;
  incident:
    | (Failing & { kind: 'RunFailed'; endedBy?: string })
    | { kind: Condition; since: number; message: string };
}

/** See alerts.lua. `alert` is a StoredAlert as JSON, and is handed back as it is once delivered. */
export async function takeAlertTurn(
  partition: Partition,
  turn: AlertTurn,
): Promise<{ held: boolean; alert?: string }> {
  return (await partition.call('alerts', turn)).result;
}
