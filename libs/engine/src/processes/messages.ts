import type { StopCause } from '#core';
import type { Grant, Report } from '#redis';
import type { LogLevel } from '../executors/executor.js';

export type ToHost = { run: Grant } | { stop: StopCause } | { close: true };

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
      | { cronledger: 'report'; report: Report; leftovers: boolean }
    ));

export function callOf({ id, attempt }: Grant): string {
  return `${attempt} ${id}`;
}
