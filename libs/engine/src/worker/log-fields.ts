import { describeJob, type Logger } from '#core';
import type { Grant } from '#redis';

// What a line has of its own: from pino, under the names that it is commonly given, and from us.
const LINE_FIELDS = new Set([
  ...['level', 'time', 'msg', 'pid', 'hostname'],
  ...['severity', 'timestamp', 'message'],
  ...['run', 'attempt', 'stream', 'fields'],
  // With `method` and `headers`, pino would take the whole line for an HTTP request.
  'socket',
]);

/** A handler's fields, with those that would pass for the line's own moved under `fields`. */
export function withoutClashes(fields: object, logger: Logger): object {
  const bindings = (logger as { bindings?: () => object }).bindings?.() ?? {};
  const clashes = ([name]: [string, unknown]): boolean =>
    LINE_FIELDS.has(name) || Object.hasOwn(bindings, name);
  const entries = Object.entries(fields);
  if (!entries.some(clashes)) return fields;
  return {
    ...Object.fromEntries(entries.filter((entry) => !clashes(entry))),
    fields: Object.fromEntries(entries.filter(clashes)),
  };
}

/** All that tells whose attempt it is, for a line that someone may be alerted to. */
export function identityOf({ id, attempt, work, schedule, labels }: Grant): object {
  return { run: id, attempt, job: describeJob(work), schedule, labels };
}
