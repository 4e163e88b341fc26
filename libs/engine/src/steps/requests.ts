import type { ChildOutcome } from '#core';
import type { RunRequest, StepRefusal, StepWrite, StoredStep, WrittenStep } from '#redis';

type Written = WrittenStep | { refusal: StepRefusal };

/** What a handler's steps ask of its worker. Each is JSON, as the two may be different processes. */
export interface StepRequests {
  read: { input: object; output: StoredStep[] };
  write: { input: StepWrite; output: Written };
  /** `inherited` says that a run which this one retries has made some of them. */
  makeChildren: {
    input: { id: string; requests: RunRequest[]; failFast: boolean; inherited: boolean };
    output: Written;
  };
  readOutcomes: { input: { id: string; count: number }; output: (ChildOutcome | null)[] };
}

export type AskWorker = <Name extends keyof StepRequests>(
  name: Name,
  input: StepRequests[Name]['input'],
) => Promise<StepRequests[Name]['output']>;
