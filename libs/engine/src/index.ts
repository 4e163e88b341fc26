// What the applications use, beyond the public entry.
export { Ledger } from './ledger.js';
export { openLedger } from './open.js';
export * from './public.js';
export type { Applied, ApplyMode } from './schedules/request.js';
export { DEFAULT_OWNER } from './schedules/schedules.js';
export { type WorkerSettings, workerSettings } from './worker/options.js';
export type { Worker } from './worker/worker.js';
