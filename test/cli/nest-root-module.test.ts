import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { causes } from '../support/handlers.js';
import { isRunning, startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

const ISOLATED = { isolation: 'process', backoffLimit: 0 };

const DECORATORS = { experimentalDecorators: true, emitDecoratorMetadata: true };

const source = (name) => readFileSync(`test/fixtures/nest/${name}.ts`, 'utf8');

function compile(name, type) {
  const module = type === 'module' ? 'esnext' : 'commonjs';
  const compilerOptions = { module, target: 'es2022', ...DECORATORS };
  return ts.transpileModule(source(name), { compilerOptions }).outputText;
}

async function launch({ type = 'module', root = 'app.module.js', files } = {}) {
  const world = await createWorld();
  const cwd = scratchFolder({
    'package.json': { type },
    'node_modules/.keep': '',
    'app.module.js': compile('app.module', type),
    'main.js': compile('main', type),
    ...files,
  });
  symlinkSync(resolve('.'), join(cwd, 'node_modules/cronledger'));
  for (const name of ['@nestjs', 'rxjs'])
    symlinkSync(resolve('node_modules', name), join(cwd, 'node_modules', name));
  const ROOT_MODULE = typeof root === 'function' ? root(cwd) : root;
  const env = { REDIS_URL: world.redis, PREFIX: world.prefix, ROOT_MODULE };
  const app = startNode(['main.js'], { cwd, env });
  const read = (name) => readFileSync(join(cwd, name), 'utf8').trim();
  const run = async (job, payload, options) => {
    const { id } = await world.ledger.enqueue(job, payload, options);
    return world.reaches(id, { finishedAt: expect.any(String) });
  };
  return { world, cwd, app, read, run };
}

async function start(options) {
  const launched = await launch(options);
  await expect.poll(() => launched.app.stderr || launched.app.stdout).toContain('started');
  return launched;
}

test.each([
  ['an only export', { type: 'module' }],
  ['an only export in CommonJS', { type: 'commonjs' }],
  [
    'the only key of module.exports',
    {
      type: 'commonjs',
      root: 'root.js',
      files: { 'root.js': `module.exports = { App: require('./app.module.js').AppModule };` },
    },
  ],
  [
    'TypeScript source',
    {
      root: 'source.ts',
      files: {
        'source.ts': source('app.module'),
        'tsconfig.json': { compilerOptions: DECORATORS },
      },
    },
  ],
  [
    'a default export among others, by URL',
    {
      root: (cwd) => pathToFileURL(join(cwd, 'root.js')).href,
      files: { 'root.js': `export { AppModule as default } from './app.module.js'; export let a;` },
    },
  ],
])('a warm child boots %s, keeps its providers, and closes them', async (_name, options) => {
  const { world, app, read, run } = await start(options);
  expect((await run('count')).result).toEqual({ role: 'parent', pid: app.pid, count: 1 });
  const first = await run('count', null, ISOLATED);
  const { pid } = first.result;
  expect((await run('count', null, ISOLATED)).result).toEqual({ role: 'child', pid, count: 2 });
  expect(await world.output(first.id)).toEqual([expect.stringMatching(/LOG \[Jobs\] counting$/)]);
  const { processes } = await world.ledger.overview();
  expect(processes.map(({ role }) => role).sort()).toEqual(['producer', 'worker']);

  await app.stop();
  expect(read('journal')).toBe('parent init\nchild init\nchild destroy\nparent destroy');
  expect(isRunning(pid)).toBe(false);
});

test('a busy loop is killed at its deadline, and the next attempt has a new child', async () => {
  const { read, run } = await start();
  expect(causes(await run('spin', null, { backoffLimit: 0 }))).toEqual(['Timeout']);
  expect(isRunning(read('spinning'))).toBe(false);
  expect((await run('count', null, ISOLATED)).result).toMatchObject({ role: 'child', count: 1 });
});

test('a child has scopes, middleware, interceptors, filters and the ledger', async () => {
  const { world, run } = await start();
  expect((await run('scoped', 'a')).result).toBe('<parent a wrapped>');
  expect((await run('scoped', 'b', ISOLATED)).result).toBe('<child b wrapped>');
  // What a handler starts is not a handler's process itself.
  expect((await run('relay')).result).toBe('false');
  expect(await world.ledger.runs.list({ job: 'relayed' })).toHaveLength(1);
  expect(await run('scoped', 'fail', { isolation: 'process' })).toMatchObject({
    reason: 'FailurePolicy',
    attemptHistory: [{ error: expect.stringContaining('filtered failure') }],
  });
});

test('a child has steps and waits, at which interceptors finish and filters see nothing', async () => {
  const { world, read } = await start();
  const { id } = await world.ledger.enqueue('pipeline', null, ISOLATED);
  await world.reaches(id, { reason: 'WaitingForMessage' });
  await world.ledger.runs.send(id, 'go', 'a');
  expect(await world.ledger.runs.result(id)).toEqual(['child 1', '<parent a wrapped>']);
  expect(read('journal')).toMatch(/child init\n(child suspended true\n)+child suspended false$/);
});

test("a later child that cannot boot fails the attempt with its error, and none of the boot's log", async () => {
  const { world, cwd, run } = await start();
  writeFileSync(join(cwd, 'broken'), '');
  await run('scoped', 'fail', ISOLATED);
  const failed = await run('count', null, ISOLATED);
  expect(failed.attemptHistory[0].error).toContain('cannot start: the database is away');
  expect(await world.output(failed.id)).not.toContain('booting');
  rmSync(join(cwd, 'broken'));
  expect(await run('count', null, ISOLATED)).toMatchObject({ state: 'succeeded' });
});

test('a shutdown hook that never returns does not keep a child alive', async () => {
  const { app, read, run } = await start({ files: { stubborn: '' } });
  const { pid } = (await run('count', null, ISOLATED)).result;
  await app.stop();
  expect(read('journal')).toContain('child destroy\nparent destroy');
  expect(isRunning(pid)).toBe(false);
});

const moduleWith = (imports) => `import { Module } from '@nestjs/common';
  import { CronledgerModule } from 'cronledger/nestjs';
  export class Root {}
  Module({ imports: [${imports}] })(Root);`;

test.each([
  ['a missing file', undefined, 'no such file'],
  ['no export', 'export {};', 'it exports nothing'],
  ['several exports', 'export let a, b;', 'it exports "a", "b"; make the module its default'],
  ['a plain class', 'export class A {}', 'its export "A" is not a Nest module'],
  ['a module without ours', moduleWith(''), 'its module does not import CronledgerModule'],
  [
    'a module without the handlers',
    moduleWith('CronledgerModule.forRoot({ prefix: process.env.PREFIX })'),
    'its module has no handler for "scoped", "count", "spin", "pipeline", "relay"',
  ],
  ['the entry file', `export * from './main.js';`, 'it starts an application when it is loaded'],
  ['a file that exits', `console.error('bye'); process.exit(3);`, 'exit code 3: bye'],
])('%s stops the start, and changes no schedule', async (_name, text, message) => {
  const { world, cwd, app } = await launch({ root: 'root.js', files: text && { 'root.js': text } });
  const { status, stderr } = await app.ended;
  expect(stderr).toContain(`worker.rootModule: ${join(cwd, 'root.js')}: `);
  expect(stderr).toContain(message);
  expect(status).toBe(1);
  expect(await world.ledger.schedules.list()).toEqual([]);
});
