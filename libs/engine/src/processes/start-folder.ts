import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { foldersAbove } from '../modules/module-format.js';
import { valuesOf } from './node-flags.js';

const PRELOADS = ['-r', '--require', '--import', '--loader', '--experimental-loader'];

const FOLDER_AT_IMPORT = currentFolder();

/**
 * Where the worker was started, which preloads, NODE_PATH and loaders' settings are relative to.
 * Node does not keep it, and the program may have left it before it imported this package.
 */
export function startFolder(program: string): string | undefined {
  const preloads = valuesOf(...PRELOADS).filter((id) => !/^(file|data|node):/.test(id));
  return [FOLDER_AT_IMPORT, process.env.PWD, ...foldersAbove(program)].find(
    (folder) => folder && existsSync(folder) && preloads.every((id) => isFound(id, folder)),
  );
}

function isFound(id: string, folder: string): boolean {
  try {
    return Boolean(createRequire(join(folder, 'index.js')).resolve(id));
  } catch (error) {
    // A package that only `import` can load is there all the same.
    return (error as NodeJS.ErrnoException).code === 'ERR_PACKAGE_PATH_NOT_EXPORTED';
  }
}

export function currentFolder(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // It has been removed.
    return undefined;
  }
}
