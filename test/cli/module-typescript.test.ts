import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli } from '../support/processes.js';
import { bothWays, project, resultsOf } from './module-project.js';

const config = (compilerOptions) => ({ 'tsconfig.json': { compilerOptions } });
const LEGACY = config({
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  target: 'es2021',
});
const NEST = ['@nestjs/common', '@nestjs/core', 'reflect-metadata'];

const withMain = (files, packages) => project({ ...files, 'main.mjs': bothWays('h.ts') }, packages);

async function expectResult(files, result, packages) {
  expect(await resultsOf(['main.mjs'], withMain(files, packages))).toEqual([result, result]);
}

describe('with no loader, what tsc accepts loads', () => {
  test.each([
    ['with a tsconfig.json', LEGACY],
    ['with none', {}],
  ])('legacy decorators, %s', async (_name, files) => {
    const source = `
      const seen: unknown[] = [];
      const Mark = (_target: object, name?: string, index?: unknown) => void seen.push(name ?? index);
      class Row {
        @Mark title!: string;
        @Mark declare kind: string;
        constructor(@Mark private readonly id: number) {}
      }
      export default { work: () => [seen, Object.keys(new Row(1))] };`;
    await expectResult({ ...files, 'h.ts': source }, [['title', 'kind', 0], ['id']]);
  });

  test.each([
    ['with a tsconfig.json', config({ target: 'esnext' })],
    ['with none', {}],
  ])('standard decorators, accessor and using, %s', async (_name, files) => {
    const source = `
      const seen: unknown[] = [];
      const Mark = (_value: unknown, { kind }: DecoratorContext) => void seen.push(kind);
      @Mark class Row { @Mark title!: string; @Mark accessor size = 2; }
      { await using _file = { [Symbol.asyncDispose]: async () => void seen.push('closed') }; }
      export default { work: () => [...seen, new Row().size] };`;
    await expectResult({ ...files, 'h.ts': source }, ['accessor', 'field', 'class', 'closed', 2]);
  });

  test.each([
    [{ target: 'es2022' }, ['title']],
    [{ target: 'es2021' }, []],
    [{ target: 'es2022', useDefineForClassFields: false }, []],
  ])('fields under %j', async (options, keys) => {
    const source = `class Row { title!: string } export default { work: () => Object.keys(new Row()) }`;
    await expectResult({ ...config(options), 'h.ts': source }, keys);
  });

  test.each(['module', 'commonjs'])('enums, namespaces and imports, in type %s', async (type) => {
    const files = {
      ...config({}),
      'package.json': { type },
      'ambient.d.ts': 'declare const enum Ambient { One = 1 }',
      'data.json': { default: 5 },
      'kinds.ts': `export const enum Fixed { Two = 2 } export enum Plain { Three = 3 }
        export interface Shape {} export let late = 0; export const set = () => { late = 7 };
        export namespace Outer { export let four = 3; four++; }`,
      'index.ts': `export { Fixed, Plain, Shape, Outer, late, set } from './kinds.js';`,
      'old.cts': 'export = 6;',
      'h.ts': `#!/usr/bin/env node
        import { Fixed, Plain, Shape, Outer, late, set } from './index.js';
        import data from './data.json' with { type: 'json' };
        import six = require('./old.cjs');
        const before: Shape = late;
        await Promise.resolve(set());
        export default { work: async () => [before, Ambient.One, Fixed.Two, Plain.Three, Outer.four,
          data.default, six, late, (await import('./kinds')).late, import.meta.url.slice(-4)] };`,
    };
    await expectResult(files, [0, 1, 2, 3, 4, 5, 6, 7, 7, 'h.ts']);
  });

  test('paths and baseUrl, from a tsconfig.json that is extended', async () => {
    const files = {
      'tsconfig.json': '{ "extends": "./config/base", /* a comment */ }',
      'config/base.json': {
        compilerOptions: { baseUrl: '../src', paths: { '@lib/*': ['lib/*'] } },
      },
      'src/lib/one.ts': 'export const one: number = 1',
      'src/two.ts': 'export const two: number = 2',
      'h.ts': `import { one } from '@lib/one.js'; import { two } from 'two';
        export default { work: () => [one, two] }`,
    };
    await expectResult(files, [1, 2]);
  });

  test('a tsconfig.json that extends a package that is not installed', async () => {
    const files = { 'tsconfig.json': { extends: '@tsconfig/node20' } };
    await expectResult({ ...files, 'h.ts': 'export default { work: (): number => 1 }' }, 1);
  });

  test("Nest's injection, through a cycle, and the metadata of imported types", async () => {
    const files = {
      ...LEGACY,
      'types.ts': `export enum State { On = 'on' } export type Id = number; export interface Shape {}`,
      'a.ts': `import { forwardRef, Inject, Injectable } from '@nestjs/common'; import { B } from './b';
        @Injectable() export class A { constructor(@Inject(forwardRef(() => B)) readonly b: B) {} }`,
      'b.ts': `import { forwardRef, Inject, Injectable } from '@nestjs/common'; import { A } from './a';
        import { ModuleRef } from '@nestjs/core';
        @Injectable() export class B { constructor(@Inject(forwardRef(() => A)) readonly a: A, readonly ref: ModuleRef) {} }`,
      'h.ts': `import { Module } from '@nestjs/common'; import { NestFactory } from '@nestjs/core';
        import { A } from './a'; import { B } from './b'; import { Id, Shape, State } from './types';
        @Module({ providers: [A, B] }) class App {}
        const Mark = () => {};
        @Mark class Row { constructor(state: State, id: Id, shape: Shape, at: Date, a: A) {} }
        const a = (await NestFactory.createApplicationContext(App, { logger: ['error'] })).get(A);
        export default { work: () => [a.b.ref.get(A) === a.b.a, ...Reflect.getMetadata('design:paramtypes', Row).map(({ name }) => name)] };`,
    };
    await expectResult(files, [true, 'String', 'Number', 'Object', 'Date', 'A'], NEST);
  });

  test('a package that is its own default export', async () => {
    const source = `import Default, { Redis } from 'ioredis'; import * as all from 'ioredis';
      export default { work: (): boolean[] => [Default === Redis, all.Redis === Redis] }`;
    await expectResult({ 'h.ts': source }, [true, true], ['ioredis']);
  });

  test.each(['module', 'commonjs'])("a package's build for type %s", async (type) => {
    const files = {
      'package.json': { type },
      'node_modules/dual/package.json': { exports: { import: './a.mjs', require: './a.cjs' } },
      'node_modules/dual/a.mjs': `export const build = 'module'`,
      'node_modules/dual/a.cjs': `Object.assign(exports, { ['bu' + 'ild']: 'commonjs' })`,
      'h.ts': `import { build } from 'dual'; export default { work: (): string => build }`,
    };
    await expectResult(files, type);
  });
});

test('a stack trace has the lines of the source', async () => {
  const source = `const Mark = (_value: unknown, _context: DecoratorContext) => {};
    interface Gone {
      field: string;
    }
    enum Grown { A, B, C }
    class Row {
      constructor() {}
      line() {
        return /h.ts:(\\d+)/.exec(new Error().stack!)![1];
      }
      @Mark moved = 1;
    }

    export default { work: () => [new Row().line(), /h.ts:(\\d+)/.exec(new Error().stack!)![1]] };`;
  await expectResult({ 'h.ts': source }, ['9', '14']);
});

test('a child does not load the compiler, and no edit is missed', async () => {
  const folder = withMain({
    ...config({}),
    'size.d.ts': 'declare const enum Size { Now = 1 }',
    'h.ts': `export default { work: () => [Size.Now, Object.keys(require.cache).some((path) => path.endsWith('typescript.js'))] }`,
  });
  for (const size of [1, 2]) {
    writeFileSync(join(folder, 'size.d.ts'), `declare const enum Size { Now = ${size} }`);
    expect(await resultsOf(['main.mjs'], folder)).toEqual([
      [size, true],
      [size, false],
    ]);
  }
});

describe('a module that cannot be loaded', () => {
  const refusal = async (files) => {
    const cwd = project(files);
    const { status, stderr } = await cli(['worker', '--handlers', Object.keys(files)[0]], { cwd });
    expect(status).toBe(2);
    return stderr.replaceAll(`${cwd}/`, '');
  };

  test.each([
    [{ 'h.ts': 'type A = 1;\nconst a: A = ;' }, 'h.ts:2:14: Expression expected'],
    [{ 'h.ts': `import './b'`, 'b.ts': '\n\n  let = = 1' }, 'b.ts:3:9: '],
    [{ 'h.ts': 'type A = 1;\nlet a;\n  let a;' }, "h.ts:3:7: Identifier 'a' has already been"],
    [{ 'h.mjs': '\nconst a = ;' }, 'h.mjs:2:11: Unexpected token'],
    [{ 'h.cjs': `require('./b.cjs')`, 'b.cjs': '\nconst a = ;' }, 'b.cjs:2:11: Unexpected token'],
    [{ 'h.ts': `import 'absent'` }, "Cannot find module 'absent'"],
    [
      { 'h.ts': `import '@a/b'`, 'tsconfig.json': { extends: './gone' } },
      'tsconfig.json could not be read',
    ],
  ])('%j names the place and the cause', async (files, message) => {
    expect(await refusal(files)).toContain(message);
  });

  test('is not evaluated again after it has thrown', async () => {
    const stderr = await refusal({ 'h.cjs': `console.error('ran'); throw new Error('no key')` });
    expect(stderr).toMatch(/^ran\n[^\n]*h.cjs: cannot be loaded: no key\n$/);
  });
});
