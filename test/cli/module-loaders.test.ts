import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bothWays, project, resultsOf, startProgram } from './module-project.js';

const bin = (path) => resolve('node_modules', path);

describe("under a TypeScript loader, the module is the program's own, and a child loads it too", () => {
  const files = (type) => ({
    'package.json': { type },
    'tsconfig.json': {
      compilerOptions: {
        module: 'nodenext',
        baseUrl: '.',
        paths: { '@app/*': ['src/*'] },
        ignoreDeprecations: '6.0',
        rootDir: '.',
      },
      'ts-node': { transpileOnly: true },
    },
    'src/state.ts': `export const state = { by: 'nobody' as string };`,
    'src/handlers.ts': `import { state } from '@app/state';
      export default { work: () => [state.by, Object.keys(process.getBuiltinModule('module')._cache).some((path) => path.includes('/jiti/'))] };`,
    'main.ts': `import { state } from '@app/state'; state.by = 'program'; ${bothWays('src/handlers.ts')}`,
  });

  test.each([
    ['--import tsx', 'module', ['--import', 'tsx']],
    ['--import=tsx', 'commonjs', ['--import=tsx']],
    ['tsx', 'module', [bin('tsx/dist/cli.mjs')]],
    ['tsx', 'commonjs', [bin('tsx/dist/cli.mjs')]],
    ['NODE_OPTIONS', 'module', [], { NODE_OPTIONS: '--import tsx' }],
    ['-r', 'commonjs', ['-r', 'ts-node/register', '-r', 'tsconfig-paths/register']],
    ['ts-node', 'commonjs', [bin('ts-node/dist/bin.js'), '-T', '-r', 'tsconfig-paths/register']],
  ])('%s, in a package of type %s', async (_name, type, args, env = {}) => {
    const folder = project(files(type), ['tsx', 'ts-node', 'tsconfig-paths', 'typescript']);
    expect(await resultsOf([...args, 'main.ts'], folder, env)).toEqual([
      ['program', false],
      ['nobody', false],
    ]);
  });
});

describe('a child has', () => {
  const FILES = {
    'pre load.cjs': `globalThis.word = 'done'`,
    'preload.mjs': `globalThis.word = 'done'`,
    'loader.mjs': `export const resolve = (id, context, next) =>
      next(id === 'virtual' ? 'data:text/javascript,export default "done"' : id, context)`,
    'node_modules/choice/package.json': { exports: { mine: './mine.js', default: './other.js' } },
    'node_modules/choice/mine.js': `module.exports = 'done'`,
    'node_modules/choice/other.js': `module.exports = 'other'`,
    'lib/shared.js': `module.exports = 'done'`,
    '.env': 'WORD=done\nNODE_OPTIONS="--import ./preload.mjs"',
    'else/where': 'done',
    'global.mjs': `export default { work: () => globalThis.word }`,
    'virtual.mjs': `import word from 'virtual'; export default { work: () => word }`,
    'choice.mjs': `import word from 'choice'; export default { work: () => word }`,
    'choice.ts': `import word from 'choice'; export default { work: (): string => word }`,
    'shared.cjs': `module.exports = { work: () => require('shared') }`,
    'env.mjs': `export default { work: () => globalThis.word && process.env.WORD }`,
    'folder.cjs': `module.exports = { work: () => require('fs').readFileSync('where', 'utf8') }`,
  };

  test.each([
    ['a preload', 'global.mjs', ['--require=./pre load.cjs']],
    ['an imported preload', 'global.mjs', ['--import', './preload.mjs']],
    ['NODE_OPTIONS', 'global.mjs', [], { NODE_OPTIONS: '-r "./pre load.cjs"' }],
    ['a loader', 'virtual.mjs', ['--loader', './loader.mjs']],
    ['-C', 'choice.mjs', ['-C', 'mine']],
    ['--conditions, for TypeScript too', 'choice.ts', ['--conditions', 'mine']],
    ['what --env-file set', 'env.mjs', ['--env-file', '.env']],
    ["the worker's folder", 'folder.cjs', []],
  ])('%s, though the worker has changed folder', async (_name, module, args, env = {}) => {
    const main = `import 'cronledger'; process.chdir('else'); ${bothWays(`../${module}`)}`;
    const folder = project({ ...FILES, 'main.mjs': main }, ['cronledger']);
    expect(await resultsOf([...args, 'main.mjs'], folder, env)).toEqual(['done', 'done']);
  });

  test('NODE_PATH', async () => {
    const folder = project({ ...FILES, 'main.mjs': bothWays('shared.cjs') });
    const env = { NODE_PATH: join(folder, 'lib') };
    expect(await resultsOf(['main.mjs'], folder, env)).toEqual(['done', 'done']);
  });

  test('--preserve-symlinks', async () => {
    const folder = project({
      'main.mjs': bothWays('link.cjs'),
      'real.cjs': `module.exports = { work: () => require('path').basename(__filename) }`,
    });
    symlinkSync('real.cjs', join(folder, 'link.cjs'));
    const results = await resultsOf(['--preserve-symlinks', 'main.mjs'], folder);
    expect(results).toEqual(['link.cjs', 'link.cjs']);
  });

  test('a relative preload, though the worker changed folder before it imported cronledger', async () => {
    const main = bothWays('../global.mjs', { before: `process.chdir('else');` });
    const folder = project({ ...FILES, 'main.mjs': main });
    const args = ['--import', './preload.mjs', 'main.mjs'];
    expect(await resultsOf(args, folder)).toEqual(['done', 'done']);
  });
});

describe('a child is not given', () => {
  const main = bothWays('flags.mjs');
  const folder = () =>
    project({
      'main.mjs': main,
      'flags.mjs': `export default { work: () => [...process.execArgv, process.env.NODE_OPTIONS ?? ''].join(' ').trim() }`,
    });

  test.each([
    ['--inspect', ['--inspect=127.0.0.1:0', '--inspect-port', '0', 'main.mjs']],
    ['--inspect in NODE_OPTIONS', ['main.mjs'], { NODE_OPTIONS: '--inspect=127.0.0.1:0' }],
    ['--eval', ['--input_type', 'module', '--eval', main]],
    ['-p', ['-p', main]],
    ['--test', ['--test', '--test-reporter', 'tap', 'main.mjs']],
  ])('%s', async (_name, args, env = {}) => {
    const [, isolated] = await resultsOf(['--no-deprecation', ...args], folder(), env);
    expect(isolated).toBe('--no-deprecation');
  });

  test('--watch', async () => {
    const program = await startProgram(['--watch', 'main.mjs'], folder());
    await expect.poll(() => program.stdout).toMatch(/results \[".*",""\]/);
    await program.stop();
  });
});
