import type { StopCause } from '#core';
import type { Grant, Report } from '#redis';
import type { LogLevel } from '../executors/executor.js';

export type ToHost = { run: Grant } | { stop: StopCause };

/** Each message names its call, as a handler's stray timer may log after its attempt has ended. */
export type FromHost =
  | { cronledger: 'ready' }
  | ({ call: string } & (
      | { cronledger: 'log'; level: LogLevel; message: string; fields?: object }
      | { cronledger: 'progress'; json: string }
      | { cronledger: 'report'; report: Report; leftovers: boolean }
    ));

export function callOf({ id, attempt }: Grant): string {
  return `${attempt} ${id}`;
}
