import type { StopCause } from '#core';
import type { Grant, Report } from '#redis';
import type { LogLevel } from '../executors/executor.js';
import type { AskWorker } from '../steps/requests.js';

export type ToHost =
  | { run: Grant }
  | { stop: StopCause }
  | { close: true }
  | { answer: number; output?: unknown; error?: string };

export interface Loaded {
  jobs: string[];
  /** Whether it has something to do on `close`, such as an application's shutdown hooks. */
  closes: boolean;
}

/** Each message names its call, as a handler's stray timer may log after its attempt has ended. */
export type FromHost =
  | ({ cronledger: 'ready' } & Loaded)
  | { cronledger: 'failed'; error: string }
  | ({ call: string } & (
      | { cronledger: 'log'; level: LogLevel; message: string; fields?: object }
      | { cronledger: 'progress'; json: string }
      | { cronledger: 'step'; name: string | false }
      | { cronledger: 'ask'; number: number; request: Parameters<AskWorker> }
      | { cronledger: 'report'; report: Report; leftovers: boolean }
    ));

export function callOf({ id, attempt }: Grant): string {
  return `${attempt} ${id}`;
}
