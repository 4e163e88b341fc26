// What `import … from 'cronledger/nestjs'` gives. Every name here is a promise to users.
export { Ledger } from '#engine';
export { Handle, Schedule } from './decorators.js';
export { CronledgerHealth } from './health.js';
export { CronledgerModule } from './module.js';
export type { CronledgerAsyncOptions, CronledgerOptions } from './options.js';
