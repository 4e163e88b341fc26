import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, invalid, isJob, messageOf, quote } from '#core';
import { handle, type Handler, type HandlerFunction, type Handlers } from '../handler.js';

/** Checks handlers given as values, or loads them from the default export of a module. */
export async function loadHandlers(source: Handlers | string | URL): Promise<Map<string, Handler>> {
  if (typeof source !== 'string' && !(source instanceof URL)) return byJob(source);
  const file = String(source);
  try {
    return byJob(await importDefault(modulePath(source)));
  } catch (error) {
    const problems =
      error instanceof InputError
        ? error.problems
        : [{ path: [], message: `cannot be loaded: ${messageOf(error)}` }];
    throw new InputError(problems.map((problem) => ({ ...problem, file })));
  }
}

export function modulePath(source: string | URL): string {
  return source instanceof URL || source.startsWith('file:')
    ? fileURLToPath(source)
    : resolve(source);
}

async function importDefault(path: string): Promise<unknown> {
  if (!existsSync(path)) throw invalid('no such file');
  const { createJiti } = await import('jiti');
  // The alias lets a module import this package without having installed it.
  const alias = { cronledger: createRequire(import.meta.url).resolve('cronledger') };
  return createJiti(import.meta.url, { alias }).import(path, { default: true });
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
