import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect } from 'vitest';
import { startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

/** A user's project, in which `packages` are installed. */
export function project(files, packages = []) {
  const folder = scratchFolder(files);
  for (const name of packages) {
    const link = join(folder, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(name === 'cronledger' ? resolve() : resolve('node_modules', name), link);
  }
  return folder;
}

/** A program that runs a job inline and then isolated, and prints both results. */
export const bothWays = (handlers, { before = '', after = '', job = 'work' } = {}) => `
  (async () => {
    ${before}
    const { connect } = await import(${JSON.stringify(import.meta.resolve('cronledger'))});
    const ledger = await connect({ redis: process.env.REDIS_URL, prefix: process.env.PREFIX });
    await ledger.startWorker({ handlers: ${JSON.stringify(handlers)} });
    const results = [];
    for (const isolation of ['inline', 'process']) {
      const { id } = await ledger.enqueue('${job}', null, { isolation, backoffLimit: 0 });
      results.push(await ledger.runs.result(id).catch((error) => error.message));
    }
    ${after}
    console.log('results', JSON.stringify(results));
    await ledger.close();
    process.exit();
  })();`;

export async function startProgram(args, cwd, env) {
  const { redis, prefix } = await createWorld();
  return startNode(args, { cwd, env: { REDIS_URL: redis, PREFIX: prefix, ...env } });
}

export async function resultsOf(args, cwd, env) {
  const { stdout, stderr } = await (await startProgram(args, cwd, env)).ended;
  const [, results] = /results (.*)/.exec(stdout) ?? [];
  expect(results, stdout + stderr).toBeDefined();
  return JSON.parse(results);
}
