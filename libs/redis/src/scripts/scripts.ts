import type { GroupScripts } from './groups.js';
import type { KeyOwnerScripts } from './key-owners.js';
import type { OperationScripts } from './operations.js';
import type { QueueScripts } from './queues.js';
import type { RelayScripts } from './relay.js';
import type { RepairScripts } from './repair.js';
import type { RunScripts } from './runs.js';
import type { ScheduleScripts } from './schedules.js';
import type { SourceScripts } from './source.js';
import type { StatsScripts } from './stats.js';
import type { StepScripts } from './steps.js';
import type { UpstreamScripts } from './upstreams.js';
import type { AttemptScripts } from './attempts.js';

/** Each file in `lua/commands`, with what it takes and what it gives. */
export type Scripts = GroupScripts &
  KeyOwnerScripts &
  OperationScripts &
  QueueScripts &
  RelayScripts &
  RepairScripts &
  RunScripts &
  ScheduleScripts &
  SourceScripts &
  StatsScripts &
  StepScripts &
  UpstreamScripts &
  AttemptScripts;

export type ScriptName = keyof Scripts;
export type InputOf<Name extends ScriptName> = Scripts[Name]['input'];
export type OutputOf<Name extends ScriptName> = Scripts[Name]['output'];
