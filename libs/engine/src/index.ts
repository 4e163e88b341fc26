// What the applications use, beyond the public entry.
export { openLedger } from './connect.js';
export { Ledger } from './ledger.js';
export * from './public.js';
export type { Applied } from './schedules/apply.js';
export { DEFAULT_OWNER } from './schedules/schedules.js';
export { type WorkerSettings, workerSettings } from './worker/options.js';
export type { Worker } from './worker/worker.js';
