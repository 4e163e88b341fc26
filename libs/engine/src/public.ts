// What `import … from 'cronledger'` gives. Every name here is a promise to users.
export { CronledgerError, defineJob, NonRetryableError, RetryAfter } from '#core';
export type {
  Attempt,
  AttemptCause,
  CalendarInput,
  ChildOutcome,
  ConcurrencyPolicy,
  DayMatch,
  DstPolicy,
  ErrorCode,
  FailureAction,
  FailurePolicy,
  HoldScope,
  FieldPath,
  HeldReason,
  HttpCall,
  Job,
  JobOptions,
  Logger,
  LogLine,
  NextTicksOptions,
  OneOffInput,
  PeriodInput,
  Problem,
  Quantities,
  Resources,
  RetryAfterOptions,
  Run,
  RunEvent,
  RunOptions,
  RunReason,
  RunState,
  Schedule as ScheduleDefinition,
  ScheduleInput,
  Secret,
  Step,
  StepKind,
  StopCause,
  ThroughJson,
  Time,
  UpstreamState,
  UpstreamTick,
  WaitReason,
  WindowInput,
  WorkKind,
} from '#core';
export type {
  EditAction,
  Enqueued,
  GroupLimits,
  GroupStatus,
  OutcomeStats,
  QueueLimits,
  RunSummary,
  Some,
  TickStanding,
  Timings,
} from '#redis';
export { connect, type ConnectOptions } from './connect.js';
export type { EnqueueOptions } from './runs/enqueue.js';
export type { Middleware } from './executors/middleware.js';
export type { Overrun, Overrunning } from './executors/overruns.js';
export type { Absence } from './explain/describe-tick.js';
export type { Edit } from './explain/edits.js';
export type { Explanation } from './explain/explain.js';
export type { GroupLimitChanges, GroupQuery, Groups } from './groups.js';
export {
  handle,
  type Handler,
  type HandlerFunction,
  type Handlers,
  type RunContext,
  type RunLog,
  type UpstreamRun,
} from './handler.js';
export type { Jobs } from './jobs.js';
export type { Ledger } from './ledger.js';
export type { NestLogger } from './logger-option.js';
export { nextTicks } from './next-ticks.js';
export type { AlertOptions } from './operations/alerts.js';
export type { DoctorOptions } from './operations/doctor.js';
export type { Metrics } from './operations/metrics.js';
export type { Overview } from './operations/overview.js';
export type { QueueSettings, QueueStatus } from './operations/queue-status.js';
export type { Finding } from './operations/diagnostics.js';
export type { ProcessStatus } from './operations/presence.js';
export type { CommonError, FailureQuery, Failures } from './operations/failures.js';
export type { JobStats, StatsPoint, StatsQuery } from './operations/stats.js';
export type { QueueLimitChanges, Queues } from './queues.js';
export type { Retried, RetryOptions } from './runs/retry.js';
export type { BulkOptions, BulkProgress } from './runs/bulk.js';
export type { CancelReport } from './runs/cancel-all.js';
export type { RunQuery } from './runs/query.js';
export type { RetryAllOptions, RetryReport } from './runs/retry-all.js';
export type { LogOptions, ResultOptions, Runs } from './runs/runs.js';
export type { SendOptions, Sent } from './runs/send.js';
export type { Subscription } from './runs/subscription.js';
export type { BackfillOptions, BackfillTick } from './schedules/backfill.js';
export type { Forecast } from './schedules/forecast.js';
export type { Moved } from './schedules/moves.js';
export type { ApplyOptions, ScheduleQuery, Selection } from './schedules/options.js';
export type { ApplyResult, Schedules } from './schedules/schedules.js';
export type { ScheduleStatus } from './schedules/status.js';
export type { TimelineQuery, TimelineRow } from './schedules/timeline.js';
export type { ScheduleGraph } from './upstreams/connected.js';
export type { Service } from './service.js';
export type {
  ChildrenOptions,
  ReceiveOptions,
  ResultOf,
  StepContext,
  StepMethods,
} from './steps/methods.js';
export type { InputOf, Typed, WithPayload } from './typing.js';
export type { Windows, WindowStatus } from './windows.js';
export type { WorkerOptions } from './worker/options.js';
