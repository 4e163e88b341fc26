import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './scratch.js';

// Records what handlers really did outside Redis, so that tests need not trust the ledger.
const HANDLERS = `
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineJob, handle, NonRetryableError, type RunContext } from 'cronledger';

function note({ id, attempt, scheduledAt }: RunContext): void {
  const entry = { id, attempt, second: scheduledAt.getTime() / 1000, pid: process.pid };
  appendFileSync(new URL('journal', import.meta.url), JSON.stringify(entry) + '\\n');
}

export default [
  handle('note', note),
  handle('hold', async (run: RunContext) => {
    note(run);
    while (!existsSync(new URL('release', import.meta.url))) await sleep(20, undefined, { signal: run.signal });
    return process.pid;
  }),
  handle('spin', (run: RunContext) => {
    note(run);
    for (;;);
  }),
  handle('spawn', () => spawn('sleep', ['60']).pid),
  handle('hang', (run: RunContext) => new Promise(() => note(run))),
  handle('chat', (run: RunContext) => {
    console.log('printed');
    run.log.warn('logged', { n: 1 });
    run.progress({ done: 1 });
    return { pid: process.pid, payload: run.payload, at: run.scheduledAt };
  }),
  handle('die', async ({ attempt, payload }: RunContext) => {
    if (attempt > 1) return;
    if (payload === 'exit') process.exit(0);
    if (payload === 'signal') process.kill(process.pid, 'SIGKILL');
    if (payload === 'refuse') throw new NonRetryableError('no');
    void Promise.reject(new Error('stray'));
    await sleep(60_000);
  }),
  handle(defineJob('hog', { resources: { limits: { memory: '200Mi' } } }), async () => {
    const held = Buffer.alloc(300e6, 1);
    await sleep(60_000);
    return held.length;
  }),
];
`;

/** A project folder with handlers.ts, some of whose jobs write to a journal. */
export function project(files = {}) {
  const cwd = scratchFolder({ 'handlers.ts': HANDLERS, ...files });
  const path = join(cwd, 'journal');
  const journal = () =>
    existsSync(path)
      ? readFileSync(path, 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  return { cwd, journal, file: (name) => join(cwd, name) };
}

/** `count` whole numbers from `first` on. */
export const consecutive = (first, count) =>
  Array.from({ length: count }, (_, index) => first + index);
