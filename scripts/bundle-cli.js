// Joins the command line's own files into one, for the short commands; see apps/cli/src/main.ts.
// Packages stay outside it. It is CommonJS, so that each is required only when it is reached.
import { renameSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const STEM = './dist/apps/cli/src/command-line';

// If esbuild knows that a file is in a package of type "module", it takes whatever is required
// for CommonJS, and so misses the default export of an ES module such as string-width.
const pathsOnly = {
  name: 'paths-only',
  setup({ onResolve, resolve }) {
    onResolve({ filter: /^[.#]/ }, async ({ path, kind, resolveDir, pluginData: again }) => {
      if (again) return undefined;
      const found = await resolve(path, { kind, resolveDir, pluginData: true });
      return { path: found.path, external: found.external, errors: found.errors };
    });
  },
};

const { outputFiles } = await build({
  entryPoints: [`${STEM}.js`],
  bundle: true,
  platform: 'node',
  format: 'cjs',
  packages: 'external',
  // Only services load these.
  external: ['*.module.js', '#runtime/application'],
  define: { 'import.meta.url': 'BUNDLE_URL' },
  banner: {
    js: `'use strict';\nconst BUNDLE_URL = require('node:url').pathToFileURL(__filename).href;`,
  },
  plugins: [pathsOnly],
  write: false,
  logLevel: 'warning',
});

// In one step, as a process that a test has started may be loading the file.
writeFileSync(`${STEM}.${process.pid}`, outputFiles[0].contents);
renameSync(`${STEM}.${process.pid}`, `${STEM}.cjs`);
