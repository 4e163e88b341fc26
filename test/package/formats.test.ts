// The same entries, from CommonJS and from ES modules.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ownRedis } from '../support/own-redis.js';
import { createWorld } from '../support/world.js';
import { envOf } from './support/app.js';
import { nestProject } from './support/project.js';

const read = (path) => readFileSync(path, 'utf8');

const BOTH_WAYS = `
import { createRequire } from 'node:module';
import * as imported from 'cronledger';
const require = createRequire(import.meta.url);
const required = require('cronledger');

const report = { oneCopy: imported.connect === required.connect, sameNames: [], crossed: [] };
for (const entry of ['cronledger', 'cronledger/nestjs', 'cronledger/testing'])
  report.sameNames.push(Object.keys(await import(entry)).join() === Object.keys(require(entry)).sort().join());

for (const [one, other] of [[imported, required], [required, imported]]) {
  class Gone extends other.NonRetryableError {}
  const job = other.defineJob('refuse');
  const ledger = await one.connect({ prefix: process.env.PREFIX });
  await ledger.startWorker({ handlers: [other.handle(job, () => { throw new Gone('no'); })] });
  const { id } = await ledger.enqueue(job);
  const failed = await ledger.runs.result(id).catch((error) => error);
  const refused = await ledger.enqueue(job, null, { priority: 'high' }).catch((error) => error);
  report.crossed.push({
    reason: (await ledger.runs.get(id)).reason,
    problem: refused.problems[0].path,
    recognised: [failed instanceof other.CronledgerError, refused instanceof other.CronledgerError, new Gone() instanceof one.NonRetryableError],
    mistaken: [failed instanceof one.NonRetryableError, new one.NonRetryableError() instanceof Gone, null instanceof one.CronledgerError],
  });
  await ledger.close();
}
console.log(JSON.stringify(report));`;

test.each([
  ['Node, which has one copy', [], true],
  ['a loader that has two copies', ['--no-experimental-require-module'], false],
])('errors and jobs cross between import and require in %s', async (_, flags, oneCopy) => {
  const project = await nestProject(11, { 'both.mjs': BOTH_WAYS });
  const { status, stdout, stderr } = await project.run(
    ['node', ...flags, 'both.mjs'],
    envOf(await createWorld()),
  );
  expect(status, stderr).toBe(0);
  const crossed = {
    reason: 'FailurePolicy',
    problem: ['priority'],
    recognised: [true, true, true],
    mistaken: [false, false, false],
  };
  expect(JSON.parse(stdout)).toEqual({
    oneCopy,
    sameNames: [true, true, true],
    crossed: [crossed, crossed],
  });
});

// A ledger is a class with private fields, so two declarations of it would not match.
const SHARED_TYPES = {
  'required.cts': `
    import { connect } from 'cronledger';
    import { createTestLedger } from 'cronledger/testing';
    export const ledgers = async () => [await connect(), (await createTestLedger()).ledger];`,
  'imported.mts': `
    import { Ledger } from 'cronledger/nestjs';
    import { ledgers } from './required.cjs';
    export const all: Ledger[] = await ledgers();`,
};

test.each([
  [12, 'nodenext', 'nodenext', { ...SHARED_TYPES, 'types.mts': read('test/package/types.ts') }],
  [11, 'node16', 'node16', SHARED_TYPES],
  [11, 'preserve', 'bundler', { 'types.ts': read('test/package/types.ts') }],
  [11, 'es2022', 'node10', { 'types.ts': read('test/package/types.ts') }],
])(
  'types resolve beside Nest %i, with module %s and resolution %s',
  async (nest, module, moduleResolution, files) => {
    const compilerOptions = { module, moduleResolution, types: ['node'], noEmit: true };
    const project = await nestProject(nest, {
      ...files,
      'types.json': { extends: './tsconfig.json', compilerOptions, files: Object.keys(files) },
    });
    expect(await project.run(['tsc', '-p', 'types.json'])).toMatchObject({ status: 0, stdout: '' });
  },
);

test('under tsx, the library example ends by itself, having loaded neither Nest nor Express', async () => {
  const project = await nestProject(12, {
    'library.ts': read('examples/library.ts'),
    'list.cjs': `process.on('exit', () => console.log(Object.keys(require.cache).join()));`,
  });
  const redis = await ownRedis();
  await redis.start();
  const command = ['node', '--import', 'tsx', '--import', './list.cjs', 'library.ts'];
  const { status, stdout, stderr } = await project.run(command, { REDIS_URL: redis.url });
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/^billed ada 500\n.*ioredis/);
  expect(stdout).not.toMatch(/@nestjs|express|bull-board|prom-client/);
});

test.each(['mts', 'ts'])(
  'under tsx, the testing example passes as a .%s file of a CommonJS project',
  async (extension) => {
    const project = await nestProject(11, {
      [`testing.${extension}`]: read('examples/testing.ts'),
    });
    expect(await project.sh('tsx', `testing.${extension}`)).toMatch(/pass 1/);
  },
);
