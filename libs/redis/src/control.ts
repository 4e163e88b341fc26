import type { Template } from '#core';
import type { StoredSchedule } from './schedule-record.js';
import { listOf } from './scripts/lua-list.js';
import type { RetryRefusal } from './scripts/runs.js';
import type { PastTick, TickStanding } from './scripts/schedules.js';
import type { Store } from './store.js';
import { encodeTemplate } from './template.js';

/** Returns the new run's id, or nothing if the schedule has changed since it was read. */
export async function triggerRun(
  store: Store,
  { name, revision }: StoredSchedule,
  template: Template,
  by: string,
): Promise<string | undefined> {
  const partition = store.partitionOf(name);
  const id = partition.newRunId();
  const { result } = await partition.call('trigger', {
    id,
    name,
    revision,
    by,
    template: encodeTemplate(template),
  });
  return result ? id : undefined;
}

/** Returns whether the run was open. */
export async function cancelRun(store: Store, id: string, by: string): Promise<boolean> {
  return (await store.partitionOfRun(id).call('cancel', { id, by })).result;
}

export async function retryRun(
  store: Store,
  of: string,
  {
    template,
    ...options
  }: { by: string; force?: boolean; fromScratch?: boolean; template?: Template },
): Promise<{ id: string } | { refusal: RetryRefusal | 'missing' }> {
  const partition = store.partitionOfRun(of);
  const id = partition.newRunId();
  const input = { id, of, ...options, template: template && encodeTemplate(template) };
  const { result: refusal } = await partition.call('retry', input);
  return refusal ? { refusal } : { id };
}

/**
 * What is known of each tick, and whether it `runs`, under `id`, or would but for `dryRun`.
 * It is `changed` if the schedule's rule is no longer the one that began at `ruleSince`.
 */
export async function backfillTicks<Tick extends PastTick>(
  store: Store,
  request: {
    name: string;
    ruleSince: number | undefined;
    by: string;
    template: Template;
    ticks: Tick[];
    runIf: TickStanding[];
    dryRun?: boolean;
  },
): Promise<
  (Tick & { id: string; standing: TickStanding; runs: boolean })[] | 'removed' | 'changed'
> {
  const partition = store.partitionOf(request.name);
  const ticks = request.ticks.map((tick) => ({ ...tick, id: partition.newRunId() }));
  const input = { ...request, ticks, template: encodeTemplate(request.template) };
  const { result } = await partition.call('backfill', input);
  if (!result) return 'removed';
  if (typeof result === 'string') return result;
  const answers = listOf(result);
  return ticks.flatMap((tick, index) => (answers[index] ? { ...tick, ...answers[index] } : []));
}
