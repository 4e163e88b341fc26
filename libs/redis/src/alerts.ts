import type { Partition } from './partition.js';
import { listOf } from './scripts/lua-list.js';
import type { AlertTurn, Condition, Failing } from './scripts/operations.js';

export interface StoredAlert {
  status: 'firing' | 'resolved';
  at: number;
  incident:
    | (Failing & { kind: 'RunFailed'; endedBy?: string })
    | { kind: Condition; since: number; message: string };
}

export interface AlertTurnResult {
  held: boolean;
  /** How long the next post must wait. */
  waitMs: number;
  /** Each is a StoredAlert as JSON, and is handed back as it is once delivered. */
  alerts: string[];
  /** How many were lost because too many were waiting. */
  dropped: number;
}

/** See alerts.lua. */
export async function takeAlertTurn(
  partition: Partition,
  turn: AlertTurn,
): Promise<AlertTurnResult> {
  const { result } = await partition.call('alerts', turn);
  const { held, waitMs = 0, alerts = [], dropped = 0 } = result;
  return { held, waitMs, alerts: listOf(alerts), dropped };
}
