// Each way of installing the package. Where it is alone, the package manager has to bring Nest.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { appFiles, expectKillsHungHandler } from './support/app.js';
import { expectCommandLineWorks } from './support/command-line.js';
import { LAYOUTS } from './support/layouts.js';
import { nestProject, NPM_INSTALL, project } from './support/project.js';
import { sh } from './support/shell.js';

const EMPTY = { 'package.json': { private: true } };

/** A repository of the files as they are now, committed or not. */
async function gitUrl() {
  const copy = project();
  const files = await sh(
    '.',
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  );
  for (const file of files.split('\0').filter(existsSync)) cpSync(file, join(copy.cwd, file));
  await copy.sh('git', 'init', '--quiet');
  await copy.sh('git', 'add', '.');
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@localhost'];
  await copy.sh('git', ...author, 'commit', '--quiet', '-m', 'Copy');
  return `git+file://${copy.cwd}`;
}

test('npm installs a working command line from a git URL', async () => {
  const alone = project(EMPTY);
  await alone.sh(...NPM_INSTALL, await gitUrl());
  await expectCommandLineWorks(alone);
});

// It lets a package see only what it declares, and links each package from elsewhere.
describe('pnpm', () => {
  let pnpm;
  beforeAll(async () => {
    pnpm = join((await nestProject(11)).cwd, 'node_modules/.bin/pnpm');
  });

  async function installed(files) {
    const folder = project(files);
    const strict = ['--config.hoist=false', '--strict-peer-dependencies'];
    await folder.sh(pnpm, 'add', '--prefer-offline', ...strict, inject('tarball'));
    return folder;
  }

  test('installed alone, the command line works', async () => {
    await expectCommandLineWorks(await installed(EMPTY));
  });

  test("it shares an application's Nest 11, and kills a hung handler", async () => {
    const devDependencies = { '@types/node': '^24', typescript: '^5' };
    const manifest = { ...LAYOUTS[11]['package.json'], devDependencies };
    const app = await installed({ ...LAYOUTS[11], ...appFiles(11), 'package.json': manifest });
    const packages = readdirSync(join(app.cwd, 'node_modules/.pnpm'));
    expect(packages.filter((name) => name.startsWith('@nestjs+core@'))).toEqual([
      expect.stringContaining('@11.'),
    ]);
    await app.sh('tsc', '-p', 'tsconfig.build.json');
    await expectKillsHungHandler(app.cwd, ['dist/main.js']);
  });
});
