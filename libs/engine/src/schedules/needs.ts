import { DEFAULT_QUEUE, kindOf, policyOf, quote, type Schedule } from '#core';
import { checkPlacement, type Need, type Refusal, type Store } from '#redis';
import type { WorkerSettings } from '../worker/options.js';
import { profileOf } from '../worker/profile.js';

/** What a schedule's runs ask of a worker. */
export function needOf(schedule: Schedule): Need {
  const work = 'job' in schedule ? { job: schedule.job } : { kind: kindOf(schedule) };
  return { ...work, queue: schedule.queue ?? DEFAULT_QUEUE, policy: policyOf(schedule) };
}

/** What the schedules ask for that a worker with these settings cannot do, in its flags' terms. */
export async function missingCapabilities(
  store: Store,
  schedules: Iterable<Schedule>,
  settings: WorkerSettings,
): Promise<string[]> {
  const needs = [...schedules].map(needOf);
  const worker = { ...profileOf('', settings), queues: settings.queues.all };
  const refusals = await checkPlacement(store.home, needs, worker);
  const missing = needs.flatMap((need, index) => {
    const refusal = refusals[index];
    return refusal ? describe(need, refusal) : [];
  });
  return [...new Set(missing)];
}

function describe({ job, kind, queue }: Need, { reason, short }: Refusal): string {
  if (short === 'queue') return `a worker on the queue ${quote(queue)}`;
  if (short === 'isolation') return 'a worker with its --handlers in a module';
  if (short) return `a worker with more ${short} in its --capacity`;
  if (reason === 'HandlerNotFound') return `a handler for ${quote(job)}; see --handlers`;
  return `a worker started with ${kind === 'http' ? '--allow-http' : '--allow-commands'}`;
}
