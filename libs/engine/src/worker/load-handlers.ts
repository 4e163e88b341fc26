import { type InputError, invalid, isJob, quote } from '#core';
import { handle, type Handler, type HandlerFunction, type Handlers } from '../handler.js';
import type { Exports } from '../modules/exports.js';
import { inFile, loadModule } from '../modules/load-module.js';

export { modulePath } from '../modules/load-module.js';

/** Checks handlers given as values, or loads them from the default export of a module. */
export async function loadHandlers(source: Handlers | string | URL): Promise<Map<string, Handler>> {
  if (typeof source !== 'string' && !(source instanceof URL)) return byJob(source);
  const exports = await loadModule(source);
  try {
    return byJob(await handlersAmong(exports));
  } catch (error) {
    throw inFile(source, error);
  }
}

async function handlersAmong(exports: Exports): Promise<unknown> {
  // The default export may be a promise.
  const given: unknown = await Promise.resolve(exports.default ?? exports);
  // CommonJS that does not say that it was compiled. A job named "default" is a function.
  const { default: inner } = Object(given) as Exports;
  return typeof inner === 'object' && inner !== null ? inner : given;
}

function byJob(given: unknown): Map<string, Handler> {
  if (typeof given !== 'object' || given === null) throw wrongShape(`got ${quote(given)}`);
  const list: unknown[] = Array.isArray(given)
    ? given
    : Object.entries(given).map(([job, run]) => handle(job, run as HandlerFunction));

  const handlers = new Map<string, Handler>();
  for (const item of list) {
    const { job, run } = Object(item) as Partial<Handler>;
    if (!isJob(job)) throw wrongShape(`got ${quote(item)} in the list`);
    if (typeof run !== 'function') throw wrongShape(`got ${quote(run)} for ${quote(job.name)}`);
    if (handlers.has(job.name)) throw invalid(`two handlers for ${quote(job.name)}; keep one`);
    handlers.set(job.name, { job, run });
  }
  return handlers;
}

function wrongShape(got: string): InputError {
  return invalid(
    `expected handlers (a module's default export) to be a list of handle(job, function), ` +
      `or an object of job name to function, ${got}`,
  );
}
