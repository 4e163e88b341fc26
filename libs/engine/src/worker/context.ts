import type { Store, WorkerProfile } from '#redis';
import type { Tracing } from '../operations/tracing.js';
import type { Executors } from './executors.js';
import type { Resources } from './resources.js';

export type Phase = 'working' | 'draining' | 'handing back';

/** What the parts of one worker share. */
export interface WorkerContext {
  readonly store: Store;
  readonly profile: WorkerProfile;
  readonly concurrency: number;
  readonly executors: Executors;
  readonly resources: Resources;
  readonly tracing: Tracing;
  phase: Phase;
}
