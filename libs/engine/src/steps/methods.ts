import type { ChildOutcome, Job, ThroughJson } from '#core';
import type { EnqueueOptions } from '../runs/enqueue.js';
import type { WithPayload } from '../typing.js';

/** What a step's function is given. */
export interface StepContext {
  /** Made from the run's `idempotencyKey` and the step's name. It is the same each time that the step is called. */
  idempotencyKey: string;
  /** The attempt's `signal`. */
  signal: AbortSignal;
}

/** The options of `run.receive`. */
export interface ReceiveOptions {
  /** How long to wait: a duration such as `3d`, or milliseconds. Without it, there is no limit. */
  timeout?: string | number;
  /** The name of the step, to receive several messages of one name. By default it is the message's. */
  as?: string;
}

/** The options of `run.children`. */
export interface ChildrenOptions {
  /** Cancels the other children as soon as one has ended otherwise than by success. */
  failFast?: boolean;
}

/** What a job's `result` schema gives. Unknown for a job that has none, or that is given by its name. */
export type ResultOf<Given> = Given extends Job<unknown, unknown, infer Result> ? Result : unknown;

/** The calls by which a handler stores its progress, and waits without a worker. */
export interface StepMethods {
  /**
   * Calls a function and stores what it returns, as JSON. Once that is stored, later attempts and retries
   * get it without another call.
   */
  step: <Result>(
    name: string,
    work: (step: StepContext) => Result,
  ) => Promise<ThroughJson<Awaited<Result>>>;
  /** Waits for a duration such as `1h` or milliseconds, or until a `Date`. */
  sleep: (name: string, wait: string | number | Date) => Promise<void>;
  /** Waits for a message of this name, or for the first of several. Resolves to null at the timeout. */
  receive: {
    /* eslint-disable @typescript-eslint/no-unnecessary-type-parameters -- the caller says what is sent */
    <Data = unknown>(name: string, options?: ReceiveOptions): Promise<{ data: Data } | null>;
    <Data = unknown, Name extends string = string>(
      names: readonly Name[],
      options?: ReceiveOptions,
    ): Promise<{ name: Name; data: Data } | null>;
    /* eslint-enable @typescript-eslint/no-unnecessary-type-parameters */
  };
  /** Makes up to 10,000 runs, each once, and waits until all have ended. Resolves to their outcomes, in the order given. */
  children: <Given extends readonly unknown[]>(
    name: string,
    runs: {
      readonly [Index in keyof Given]: { job: Given[Index] } & WithPayload<Given[Index]> &
        EnqueueOptions;
    },
    options?: ChildrenOptions,
  ) => Promise<{ -readonly [Index in keyof Given]: ChildOutcome<ResultOf<Given[Index]>> }>;
}
