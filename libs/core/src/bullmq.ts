// What BullMQ stores, as it is read from a queue that is being moved here.
import type { RunOptions } from './definitions/options.js';

/** A job's hash, with BullMQ's names for its fields. A job whose hash is gone has only an id. */
export interface BullMqJob {
  id: string;
  name?: string;
  /** JSON, like `opts`. */
  data?: string;
  opts?: string;
  timestamp?: string;
  priority?: string;
  /** The attempts that it has made. BullMQ 4 wrote `attemptsMade`. */
  atm?: string;
  attemptsMade?: string;
  /** The key of the Job Scheduler or repeatable job that made it. */
  rjk?: string;
  parentKey?: string;
  /** Why BullMQ will fail it without running it. */
  defa?: string;
  finishedOn?: string;
  /** Its data was too large to read. */
  tooLarge?: true;
  hasChildren?: true;
  /** BullMQ keeps a job of the same deduplication id, to add when this one has finished. */
  hasFollowUp?: true;
}

/** A Job Scheduler, or an older repeatable job. */
export interface BullMqRepeat {
  key: string;
  /** Its score in the queue's `repeat` set. */
  next: number;
  /** Its hash, which the earliest kind lacks. */
  fields: Record<string, string | undefined>;
  /** Its next job, and that job's score if it is delayed. */
  job: BullMqJob;
  score?: string;
}

/** The run that a job becomes. */
export interface MovedJob {
  job: string;
  payload: unknown;
  options: RunOptions;
  at: number;
  /** Whether it was waiting, and not delayed. */
  isDue: boolean;
}

/** A delayed job's score has a counter in its lowest 12 bits. */
export function timeOfDelayedScore(score: string): number {
  return Math.floor(Number(score) / 0x1000);
}
