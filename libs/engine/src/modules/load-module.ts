import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, invalid, messageOf } from '#core';
import { packageRequire } from '../package-require.js';
import { type Exports, exportsOf } from './exports.js';
import { loadNatively } from './load-natively.js';

// So that a second caller never sees a module that is half evaluated.
const loading = new Map<string, Promise<Exports>>();

export function modulePath(source: string | URL): string {
  return source instanceof URL || source.startsWith('file:')
    ? fileURLToPath(source)
    : resolve(source);
}

/** The exports of a user's JavaScript or TypeScript module. A failure is an `InputError` that names the file. */
export async function loadModule(source: string | URL): Promise<Exports> {
  // Refused now, and not when one of its handlers first needs a process.
  packageRequire(`loading the module ${String(source)}`);
  try {
    const path = modulePath(source);
    if (!existsSync(path)) throw invalid('no such file');
    const exports = loading.get(path) ?? load(path).finally(() => loading.delete(path));
    loading.set(path, exports);
    return await exports;
  } catch (error) {
    throw inFile(source, error);
  }
}

async function load(path: string): Promise<Exports> {
  const native = await loadNatively(path);
  if (native) return exportsOf(native.loaded);
  const { compileAndLoad } = await import('./compile-and-load.js');
  return exportsOf(await compileAndLoad(path));
}

export function inFile(source: string | URL, error: unknown): InputError {
  const problems =
    error instanceof InputError
      ? error.problems
      : [{ path: [], message: `cannot be loaded: ${messageOf(error)}` }];
  return new InputError(problems.map((problem) => ({ ...problem, file: String(source) })));
}
