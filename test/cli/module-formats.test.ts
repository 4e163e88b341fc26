import { transformSync } from 'esbuild';
import ts from 'typescript';
import { describe, expect, test } from 'vitest';
import { bothWays, project, resultsOf } from './module-project.js';

const SOURCE = `export const other = 1; export default { work: () => 'done' };`;
const tsc = (source) =>
  ts.transpile(source, { module: ts.ModuleKind.CommonJS, target: ts.ScriptTarget.ES2022 });

const run = (files, job) => {
  const main = bothWays(Object.keys(files)[0], { job });
  return resultsOf(['main.mjs'], project({ ...files, 'main.mjs': main }));
};

describe('a module gives the same handlers inline and isolated', () => {
  test.each(
    Object.entries({
      'from tsc': { 'h.js': tsc(SOURCE) },
      "from tsc's export =": { 'h.js': tsc(`export = { work: () => 'done' }`) },
      'from esbuild': { 'h.cjs': transformSync(SOURCE, { format: 'cjs' }).code },
      'with a getter, as from swc': {
        'h.js': `Object.defineProperty(exports, '__esModule', { value: true });
          Object.defineProperty(exports, 'default', { enumerable: true, get: () => all });
          const all = { work: () => 'done' };`,
      },
      'with exports.default and no marker': { 'h.js': `exports.default = { work: () => 'done' }` },
      'with named exports alone': { 'h.js': tsc(`export const work = () => 'done'`) },
      'passed on by an ES module': {
        'h.mjs': `export { default } from './inner.cjs'`,
        'inner.cjs': tsc(SOURCE),
      },
      'as a promise': { 'h.mjs': `export default Promise.resolve({ work: () => 'done' })` },
      'with a top-level await and no package.json': { 'h.js': `await null; ${SOURCE}` },
      'in .mts': { 'h.mts': `const n: number = await 1; ${SOURCE}` },
      'in .cts': {
        'h.cts': `import path = require('node:path'); export = { work: () => path.basename('a/done') }`,
      },
      'that requires cronledger, which is not installed': {
        'h.cjs': `module.exports = [require('cronledger').handle('work', () => 'done')]`,
      },
      'that imports cronledger, which is not installed': {
        'h.mjs': `import { handle } from 'cronledger'; export default [handle('work', () => 'done')]`,
      },
      'that imports TypeScript with no extension': {
        'h.mjs': `import { word } from './word'; export default { work: () => __dirname && word }`,
        'word.ts': `export const word: string = 'done'`,
      },
    }),
  )('%s', async (_name, files) => {
    expect(await run(files)).toEqual(['done', 'done']);
  });

  test.each([
    ['h.mjs', `export default { default: () => 'done' }`],
    ['h.ts', `export default { default: () => 'done' }`],
    ['h.js', tsc(`export default { default: () => 'done' }`)],
    ['h.cjs', `module.exports = { default: () => 'done', other() {} }`],
  ])('with a job named "default", in %s', async (name, source) => {
    expect(await run({ [name]: source }, 'default')).toEqual(['done', 'done']);
  });
});
