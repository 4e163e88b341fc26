import { types } from 'node:util';
import { lostInJson } from '#core';
import type { RunLog } from '../handler.js';
import type { Call, LogLevel } from './executor.js';
import { isError, show, summarizeThrown } from './thrown.js';

/** A handler's `run.log`. It never throws, whatever it is given. */
export function runLogOf(call: Call): RunLog {
  // Either order, as people who know pino put the fields first.
  const at =
    (level: LogLevel) =>
    (...parts: unknown[]): void => {
      const fields = parts.find((part) => typeof part === 'object' && part !== null);
      const words = parts.filter((part) => part !== fields && part !== undefined);
      const message = words
        .map((word) => (isError(word) ? summarizeThrown(word) : show(word, 2)))
        .join(' ');
      call.log(level, message, fields ? toFields(fields) : undefined);
    };
  return Object.assign(at('info'), {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
  });
}

/** Fields as JSON would carry them, so that they are the same under either isolation. */
function toFields(given: object): object {
  if (isError(given)) return { error: summarizeThrown(given) };
  try {
    const value: unknown = JSON.parse(JSON.stringify(given, toLoggable));
    const isMap = typeof value === 'object' && value !== null && !Array.isArray(value);
    return isMap ? value : { value };
  } catch {
    return { fields: show(given, 1) };
  }
}

function toLoggable(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // Not what its `toJSON` gave: that of an HTTP client's error holds the request's credentials.
  if (isError(this[key])) return summarizeThrown(this[key]);
  if (typeof value === 'bigint') return String(value);
  if (types.isMap(value) || types.isSet(value)) return [...value];
  return lostInJson(value) ? show(value, -1) : value;
}
