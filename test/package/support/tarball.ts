// Packs the last build once, into a folder outside the checkout that also holds every install.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sh } from './shell.js';

export default async function setup(project) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'cronledger-package-')));
  const output = await sh('.', 'npm', 'pack', '--ignore-scripts', '--pack-destination', root);
  project.provide('packageRoot', root);
  project.provide('tarball', join(root, output.trim().split('\n').at(-1)));
  return () => rmSync(root, { recursive: true, force: true });
}
