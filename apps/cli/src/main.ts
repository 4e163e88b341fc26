#!/usr/bin/env node
// Node takes longer to load a short command's files than to run it, so it runs from a bundle.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type * as CommandLine from './command-line.js';

const BUNDLE = fileURLToPath(new URL('command-line.cjs', import.meta.url));

const command = process.argv.slice(2).find((word) => !word.startsWith('-')) ?? '';

// A service must use the same copy of the library as the handlers that it loads.
const isService = ['run', 'worker', 'producer', 'serve'].includes(command);

// `nest build` makes no bundle, and Node 22 could not require an ES module before 22.12.
const useBundle = !isService && existsSync(BUNDLE) && process.features.require_module;

const { exited } = useBundle
  ? (createRequire(import.meta.url)(BUNDLE) as typeof CommandLine)
  : await import('./command-line.js');
await exited;
