import type { Template } from '#core';
import type { StoredSchedule } from './schedules.js';
import type { Store } from './store.js';
import { encodeTemplate, newRunId } from './template.js';

export type RetryRefusal = 'missing' | 'stretch' | 'removed' | 'succeeded' | 'unfinished';

/** Returns the new run's id, or nothing if the schedule has changed since it was read. */
export async function triggerRun(
  store: Store,
  { name, revision }: StoredSchedule,
  template: Template,
): Promise<string | undefined> {
  const id = newRunId();
  const { result } = await store.call<boolean>('trigger', {
    id,
    name,
    revision,
    template: encodeTemplate(template),
  });
  return result ? id : undefined;
}

/** Returns whether the run was open. */
export async function cancelRun(store: Store, id: string): Promise<boolean> {
  return (await store.call<boolean>('cancel', { id })).result;
}

export async function retryRun(
  store: Store,
  of: string,
  { force, template }: { force?: boolean; template?: Template },
): Promise<{ id: string } | { refusal: RetryRefusal }> {
  const id = newRunId();
  const input = { id, of, force, template: template && encodeTemplate(template) };
  const { result: refusal } = await store.call<RetryRefusal | undefined>('retry', input);
  return refusal ? { refusal } : { id };
}

export type TickStanding = 'succeeded' | 'unfinished' | 'unknown' | 'missing';

/** What is known of each tick, and the id that its run has if one was opened. Nothing if the schedule is gone. */
export async function backfillTicks(
  store: Store,
  request: { name: string; template: Template; ticks: number[]; force?: boolean; dryRun?: boolean },
): Promise<{ at: number; id: string; standing: TickStanding }[] | undefined> {
  const ticks = request.ticks.map((at) => ({ at, id: newRunId() }));
  const input = { ...request, ticks, template: encodeTemplate(request.template) };
  const { result } = await store.call<TickStanding[] | false>('backfill', input);
  return result
    ? ticks.map((tick, index) => ({ ...tick, standing: result[index] ?? 'unknown' }))
    : undefined;
}
