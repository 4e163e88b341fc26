// What `import … from 'cronledger/nestjs'` gives. Every name here is a promise to users.
export { Ledger } from '#engine';
export { Handle, type HandlerDecorator, InjectRun, Schedule } from './decorators.js';
export { isHandlerProcess } from './handler-process.js';
export { CronledgerHealth, type CronledgerHealthOptions } from './health.js';
export type { CronledgerContextType } from './method-handler.js';
export { CronledgerModule } from './module.js';
export type {
  CronledgerAsyncOptions,
  CronledgerClassOptions,
  CronledgerOptions,
  CronledgerOptionsFactory,
  CronledgerWorkerOptions,
} from './options.js';
export { isRun } from './scope.js';
export { CRONLEDGER_OPTIONS, CRONLEDGER_RUN } from './tokens.js';
