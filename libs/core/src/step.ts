import type { RunReason, RunState } from './run.js';

/** What a step is: a function, or one of the three waits. */
export type StepKind = 'step' | 'sleep' | 'receive' | 'children';

/** A step that has returned, or a wait that has begun. Times are ISO strings in UTC, and what does not apply is null. */
export interface Step {
  /** Its name. */
  name: string;
  /** Which of the handler's calls made it. */
  kind: StepKind;
  /** Which of the run's completions it belongs to, from 0. */
  completion: number;
  /** The run that began it. For a retry, that may be an earlier run. */
  run: string;
  /** When it began. */
  startedAt: string;
  /** When it returned, or when the handler found the wait to be over. */
  finishedAt: string | null;
  /** When a sleep ends, or a `receive` times out. */
  wakeAt: string | null;
  /** What it returned, or the data of the message that it received. */
  result: unknown;
  /** The names of the messages that a `receive` waits for. */
  messages: string[] | null;
  /** The name of the one that came. */
  received: string | null;
  /** How many children it has, how many have yet to end, and how many ended otherwise than by success. */
  children: { count: number; unfinished: number; failed: number } | null;
}

/** How a child ended. */
export type ChildOutcome<Result = unknown> = {
  /** The id of its run. */
  id: string;
  /** Why it did not succeed. `KeyTaken` means that its key belongs to a run that history no longer holds. */
  reason: RunReason | 'KeyTaken' | null;
  /** The error of the attempt that failed it. */
  error: string | null;
} & (
  | { state: 'succeeded'; result: Result }
  | { state: Extract<RunState, 'failed' | 'skipped' | 'cancelled'>; result: null }
);

type Unwritten = undefined | symbol | ((...args: never[]) => unknown);

/** What a value becomes by passing through JSON. A `Date`, for example, becomes a string. */
export type ThroughJson<T> = unknown extends T
  ? T
  : T extends { toJSON: () => infer Written }
    ? ThroughJson<Written>
    : T extends readonly unknown[]
      ? { [Index in keyof T]: T[Index] extends Unwritten ? null : ThroughJson<T[Index]> }
      : T extends object
        ? { [Key in keyof T as T[Key] extends Unwritten ? never : Key]: ThroughJson<T[Key]> }
        : T;
