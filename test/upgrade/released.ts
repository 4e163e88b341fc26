// Builds the released commit, once for the suite. It needs the repository's history.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const COMMIT = '4da2924e59a6e817ed9428d427eceacda540b411';

export default function setup(project) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cronledger-released-')));
  const remove = () => rmSync(folder, { recursive: true });
  const run = (program, ...args) => execFileSync(program, args, { stdio: 'inherit' });
  const [archive, config] = ['source.tar', 'tsconfig.build.json'].map((name) => join(folder, name));
  try {
    run('git', 'archive', '--output', archive, COMMIT);
    run('tar', '-xf', archive, '-C', folder);
    // What only the release needs, such as cronstrue, is among our devDependencies.
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
    // Its types were checked when it was released, and that is most of a build's time.
    run('node_modules/.bin/tsc', '-p', config, '--noCheck', '--declaration', 'false');
  } catch (error) {
    remove();
    throw error;
  }
  project.provide('released', folder);
  return remove;
}
