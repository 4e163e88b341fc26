// Loads what Node cannot. TypeScript compiles each file, and jiti resolves imports and evaluates.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as JitiPackage from 'jiti';
import type { Jiti, JitiOptions, TransformOptions } from 'jiti';
import { messageOf } from '#core';
import { packageRequire } from '../package-require.js';
import { nodeConditions } from '../processes/node-flags.js';
import { CompileCache } from './compile-cache.js';
import { importView } from './exports.js';
import { isCommonJs, isTypeScript } from './module-format.js';
import { originalLines } from './original-lines.js';
import { TypeScriptProject } from './typescript-project.js';

// They let a module import this package without having installed it.
const OWN_ENTRIES = ['cronledger', 'cronledger/nestjs', 'cronledger/testing'];

// jiti's own interop remembers the first value of each import, which breaks cycles and `export let`.
const PRELUDE = `"use strict";jitiImport = require("cronledger:import")(jitiImport, __filename);`;

const BABEL_FAILURE = 'exports.__JITI_ERROR__ = ';

export async function compileAndLoad(path: string): Promise<unknown> {
  const require = packageRequire('compiling a module');
  const { createJiti } = require('jiti') as typeof JitiPackage;
  const filename = createRequire(path).resolve(path);
  const cache = new CompileCache(filename);
  const babel = createJiti(filename, { fsCache: false });
  let project: TypeScriptProject | undefined;

  const compile = (file: TransformOptions & { filename: string }): string => {
    if (!isTypeScript(file.filename)) return toFunctionBody(babel, file);
    project ??= new TypeScriptProject(filename, cache.read);
    const { code, map } = project.emit(file.filename);
    return toFunctionBody(babel, { ...file, source: code }, originalLines(map));
  };
  const options: JitiOptions = {
    alias: Object.fromEntries(OWN_ENTRIES.map((name) => [name, require.resolve(name)])),
    virtualModules: { 'cronledger:import': importFrom },
    interopDefault: false,
    fsCache: false,
    transform: ({ source, filename = '', async }) => ({
      code: cache.get(filename, [source, async], () => compile({ source, filename, async })),
    }),
  };

  let jiti: Jiti;
  let unreadConfig = '';
  try {
    jiti = createJiti(filename, { ...options, tsconfigPaths: true });
  } catch (error) {
    // A deployment may lack the package that its tsconfig.json extends, and not need it.
    jiti = createJiti(filename, options);
    unreadConfig = `\nIts tsconfig.json could not be read: ${messageOf(error)}`;
  }
  try {
    const source = readFileSync(filename, 'utf8');
    return await jiti.evalModule(source, { filename, async: true, forceTranspile: true });
  } catch (error) {
    // jiti would leave what the module had exported so far for the next caller.
    Reflect.deleteProperty(require.cache, filename);
    throw unreadConfig ? new Error(messageOf(error) + unreadConfig, { cause: error }) : error;
  } finally {
    cache.save();
  }
}

/** Rewrites imports and exports, so that jiti can run the file as a function. */
function toFunctionBody(
  babel: Jiti,
  file: TransformOptions,
  lines?: ReturnType<typeof originalLines>,
): string {
  const plugins = lines ? [lines.plugin] : [];
  const source = file.source.replace(/^#!/, '//');
  const code = babel.transform({ ...file, source, interopDefault: true, babel: { plugins } });
  if (!code.startsWith(BABEL_FAILURE)) return PRELUDE + code;

  const failure = JSON.parse(code.slice(BABEL_FAILURE.length)) as Record<
    'line' | 'column',
    number
  > & { message: string };
  const { line, column } = lines?.find(failure) ?? failure;
  throw new SyntaxError(`${file.filename ?? ''}:${line}:${column + 1}: ${failure.message.trim()}`);
}

/** Imports the build of each package that Node would give this file, so that the program shares it. */
function importFrom(load: Jiti['import'], file: string): (id: string) => Promise<object> {
  const conditions = ['node', isCommonJs(file) ? 'require' : 'import', ...nodeConditions()];
  return (id) => load(id, { conditions }).then(importView);
}
