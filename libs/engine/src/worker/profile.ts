import { policyOf } from '#core';
import type { WorkerProfile } from '#redis';
import type { WorkerSettings } from './options.js';

/** What the ledger is told that a worker with these settings can do. */
export function profileOf(id: string, settings: WorkerSettings): WorkerProfile {
  const { handlers, module, allowed, capacity, leaseMs } = settings;
  const jobs = new Map([...handlers].map(([name, { job }]) => [name, policyOf(job.options)]));
  return { id, leaseMs, queues: [], jobs, allowed, capacity, isolates: module !== undefined };
}
