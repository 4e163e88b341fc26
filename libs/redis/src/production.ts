import type { Plan, Template } from '#core';
import { decodeSchedules, type EncodedSchedule, type StoredSchedule } from './schedules.js';
import type { LuaList } from './scripts.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

/** What the holder of the producer's lease has to work on. */
export interface Claim {
  token: string;
  now: number;
  schedules: StoredSchedule[];
  /** When the earliest schedule needs the producer. */
  wakeAt?: number;
}

export type Production = { name: string; revision: number } & (
  { plan: Plan; template: Template } | { halted: string; retryAt: number }
);

/** Takes or renews the lease. Returns nothing while another producer holds it. */
export async function claim(
  store: Store,
  request: { producer: string; token?: string; leaseMs: number; limit: number },
): Promise<Claim | undefined> {
  const { now, result } = await store.call<{
    token?: string;
    schedules: LuaList<EncodedSchedule>;
    wakeAt?: number;
  }>('claim', request);
  const { token, schedules, wakeAt } = result;
  return token ? { token, now, wakeAt, schedules: decodeSchedules(schedules) } : undefined;
}

/** Returns false, having written nothing, if `token` no longer holds the lease. */
export async function produce(store: Store, token: string, plans: Production[]): Promise<boolean> {
  const encoded = plans.map((entry) =>
    'plan' in entry ? { ...entry, template: encodeTemplate(entry.template) } : entry,
  );
  return (await store.call<boolean>('produce', { token, plans: encoded })).result;
}

export async function resign(store: Store, token: string): Promise<void> {
  await store.call('resign', { token });
}

/** Returns whether there is more to sweep at once. */
export async function sweep(store: Store): Promise<boolean> {
  return (await store.call<boolean>('sweep')).result;
}
