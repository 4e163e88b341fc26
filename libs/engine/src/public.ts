// What `import … from 'cronledger'` gives. Every name here is a promise to users.
export { CronledgerError, defineJob, NonRetryableError } from '#core';
export type {
  Attempt,
  CalendarInput,
  ErrorCode,
  Job,
  JobOptions,
  Logger,
  LogLine,
  OneOffInput,
  Run,
  RunEvent,
  RunOptions,
  RunReason,
  RunState,
  ScheduleInput,
  WindowInput,
} from '#core';
export type { Enqueued, QueueLimits } from '#redis';
export { connect, type ConnectOptions } from './connect.js';
export type { EnqueueOptions } from './runs/enqueue.js';
export type { Middleware } from './executors/middleware.js';
export type { Overrun, Overrunning } from './executors/overruns.js';
export type { Edit } from './explain/edits.js';
export type { Explanation } from './explain/explain.js';
export { handle, type Handler, type Handlers, type RunContext } from './handler.js';
export type { Ledger } from './ledger.js';
export type { NestLogger } from './logger-option.js';
export { nextTicks } from './next-ticks.js';
export type { AlertOptions } from './operations/alerts.js';
export type { DoctorOptions } from './operations/doctor.js';
export type { Metrics } from './operations/metrics.js';
export type { Overview } from './operations/overview.js';
export type { Finding } from './operations/diagnostics.js';
export type { QueueLimitChanges } from './queues.js';
export type { Retried, RetryOptions } from './runs/retry.js';
export type { LogOptions, RetryReport, RunQuery } from './runs/runs.js';
export type { Subscription } from './runs/subscription.js';
export type { BackfillOptions, BackfillTick } from './schedules/backfill.js';
export type { Forecast } from './schedules/forecast.js';
export type { Moved } from './schedules/moves.js';
export type { ApplyOptions, ScheduleQuery, Selection } from './schedules/options.js';
export type { ApplyResult } from './schedules/schedules.js';
export type { ScheduleStatus } from './schedules/status.js';
export type { TimelineQuery, TimelineRow } from './schedules/timeline.js';
export type { Service } from './service.js';
export type { WindowStatus } from './windows.js';
export type { WorkerOptions } from './worker/options.js';
