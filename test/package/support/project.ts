import { existsSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { inject } from 'vitest';
import { LAYOUTS } from './layouts.js';
import { run, sh, writeFiles } from './shell.js';

export const NPM_INSTALL = ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline'];

/** A new folder outside the checkout, which holds `files`. It is removed when the suite ends. */
export function project(files = {}) {
  const cwd = mkdtempSync(join(inject('packageRoot'), 'project-'));
  writeFiles(cwd, files);
  return {
    cwd,
    write: (more) => writeFiles(cwd, more),
    /** Resolves to the output of a program that must succeed. */
    sh: (...command) => sh(cwd, ...command),
    /** Resolves to `{ status, stdout, stderr }`. */
    run: (command, env) => run(cwd, command, env),
  };
}

/**
 * A project as `nest new` lays it out, with the tarball installed and only `files` in `src`.
 * Nest 11 is CommonJS, and Nest 12 is ES modules. Projects share `node_modules`, so install nothing.
 */
export async function nestProject(nest, files = {}) {
  const app = project({ ...LAYOUTS[nest], ...files });
  symlinkSync(await sharedModules(nest), join(app.cwd, 'node_modules'));
  return app;
}

/** Installed by whichever test file asks first. */
async function sharedModules(nest) {
  const folder = join(inject('packageRoot'), `nest-${nest}`);
  mkdirSync(folder, { recursive: true });
  const retries = { forever: true, factor: 1, minTimeout: 250 };
  const release = await lock(folder, { retries, stale: 600_000 });
  try {
    if (!existsSync(join(folder, 'package-lock.json'))) {
      writeFiles(folder, LAYOUTS[nest]);
      await sh(folder, ...NPM_INSTALL, inject('tarball'));
    }
    return join(folder, 'node_modules');
  } finally {
    await release();
  }
}
