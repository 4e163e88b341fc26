import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InputError, invalid, messageOf } from '#core';

export type Exports = Record<string, unknown>;

export function modulePath(source: string | URL): string {
  return source instanceof URL || source.startsWith('file:')
    ? fileURLToPath(source)
    : resolve(source);
}

/** The exports of a user's JavaScript or TypeScript module. A failure is an `InputError` that names the file. */
export async function loadModule(source: string | URL): Promise<Exports> {
  try {
    const path = modulePath(source);
    if (!existsSync(path)) throw invalid('no such file');
    const { createJiti } = await import('jiti');
    // The alias lets a module import this package without having installed it.
    const alias = { cronledger: createRequire(import.meta.url).resolve('cronledger') };
    const loaded = await createJiti(import.meta.url, { alias }).import<Exports>(path);
    return { ...loaded };
  } catch (error) {
    throw inFile(source, error);
  }
}

export function inFile(source: string | URL, error: unknown): InputError {
  const problems =
    error instanceof InputError
      ? error.problems
      : [{ path: [], message: `cannot be loaded: ${messageOf(error)}` }];
  return new InputError(problems.map((problem) => ({ ...problem, file: String(source) })));
}
