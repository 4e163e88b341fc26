import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from './scratch.js';

// Records what handlers really did outside Redis, so that tests need not trust the ledger.
const HANDLERS = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { handle, type RunContext } from 'cronledger';

function note({ id, attempt, scheduledAt }: RunContext): void {
  const entry = { id, attempt, second: scheduledAt.getTime() / 1000, pid: process.pid };
  appendFileSync('journal', JSON.stringify(entry) + '\\n');
}

export default [
  handle('note', note),
  handle('hold', async (run: RunContext) => {
    note(run);
    while (!existsSync('release')) await sleep(20, undefined, { signal: run.signal });
    return process.pid;
  }),
];
`;

/** A project folder with handlers.ts, whose jobs `note` and `hold` write to a journal. */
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
