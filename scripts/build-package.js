// Finishes what tsc has left in dist, for tools that cannot load it as it is.
//
// Node and bundlers load the ES modules, from `require` too, so that a program has one copy.
// The CommonJS files beside them are for loaders that cannot `require` an ES module, such as Jest.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path/posix';
import { transform } from 'esbuild';
import { readLuaFiles } from '../dist/libs/redis/src/scripts/read-lua-files.js';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.values(manifest.exports).filter((entry) => entry.require);

const OWN_MODULE = /(?<=\b(?:from |import |import\()['"])(?:#|\.\.?\/)[^'"]+/g;

/** In one step, as a process that a test has started may be loading the file. */
function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, text);
  renameSync(`${file}.${process.pid}`, file);
}

/** Replaces a module that reads files with what it would export, as a bundle has no such files. */
function inline(file, name, value) {
  write(file, `export const ${name} = ${JSON.stringify(value, null, 2)};\n`);
}

/** How `file` imports the CommonJS twin of `target`. */
function twinSpecifier(file, target) {
  return relative(dirname(file), target)
    .replace(/^(?!\.)/, './')
    .replace(/\.js$/, '.cjs');
}

/** Yields each module that the entries reach, with its text importing twins by relative paths. */
function* reachable(extension) {
  const files = new Set(entries.map((entry) => join(entry.import.default)));
  for (const file of files) {
    const stem = file.replace(/\.js$/, '');
    const text = readFileSync(stem + extension, 'utf8').replace(OWN_MODULE, (specifier) => {
      const alias = manifest.imports[specifier]?.default;
      const target = alias ? join(alias) : join(dirname(file), specifier);
      files.add(target);
      return twinSpecifier(file, target);
    });
    yield [stem, text];
  }
}

async function toCommonJs([stem, text]) {
  const source = text.replaceAll(
    'import.meta.url',
    'require("node:url").pathToFileURL(__filename).href',
  );
  const { code, warnings } = await transform(source, {
    sourcefile: `${stem}.js`,
    format: 'cjs',
    platform: 'node',
    logLevel: 'warning',
    // Jest has no `import()` without a flag.
    supported: { 'dynamic-import': false },
  });
  if (warnings.length > 0) process.exitCode = 1;
  write(`${stem}.cjs`, `'use strict';\n${code}`);
}

inline('dist/libs/engine/src/version.js', 'VERSION', manifest.version);
inline('dist/libs/redis/src/scripts/lua-files.js', 'LUA_FILES', readLuaFiles());

await Promise.all([...reachable('.js')].map(toCommonJs));

// One set of declarations serves both formats: to tsc, two would declare two different `Ledger`s.
for (const [stem, text] of reachable('.d.ts')) write(`${stem}.d.cts`, text);
for (const { types, default: code } of entries.map((entry) => entry.import))
  write(types, `export * from '${twinSpecifier(types, code)}';\n`);
