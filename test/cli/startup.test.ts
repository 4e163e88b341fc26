import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, mainOf, startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

const HEAVY =
  /(?<=node_modules\/)(@nestjs|bullmq|express|ical\.js|ioredis|jiti|pino|prom-client|typescript|yaml)(?=\/)/g;

const heavyIn = (files) => [...new Set(files.match(HEAVY))].sort();

/** The files that a program imports or requires, one to a line. */
async function loadedBy(args) {
  const { redis, prefix } = await createWorld();
  const folder = scratchFolder({
    'register.mjs': `import { createRequire, register } from 'node:module';
      import { note } from './hooks.mjs';
      register('./hooks.mjs', import.meta.url);
      process.on('exit', () => Object.keys(createRequire(import.meta.url).cache).forEach(note));`,
    'hooks.mjs': `import { appendFileSync } from 'node:fs';
      export const note = (file) => appendFileSync(new URL('loaded', import.meta.url), file + '\\n');
      export function load(url, context, next) {
        note(url);
        return next(url, context);
      }`,
  });
  const words = args.map((word) => word.replace('PREFIX', prefix));
  const program = startNode(['--import', join(folder, 'register.mjs'), ...words], {
    env: { REDIS_URL: redis },
  });
  const { status, stderr } = await program.ended;
  expect(status, stderr).toBe(0);
  return readFileSync(join(folder, 'loaded'), 'utf8');
}

const loadedByCli = (line) => loadedBy([mainOf('cli'), ...line.split(' ')]);

test.each([
  ['--help', []],
  ['next @daily', []],
  ['validate examples/schedules.yaml', ['yaml']],
  ['runs --prefix PREFIX', ['ioredis']],
  ['schedules --prefix PREFIX', ['ioredis']],
  ['enqueue job --prefix PREFIX', ['ioredis']],
  ['plan examples/schedules.yaml --prefix PREFIX', ['ioredis', 'yaml']],
])('cronledger %s loads the bundle, and of the heavy packages only %j', async (line, packages) => {
  const files = await loadedByCli(line);
  expect(heavyIn(files)).toEqual(packages);
  expect(files).not.toContain('/dist/libs/');
});

test('the bundle can use the packages that read an iCalendar file', async () => {
  const cwd = scratchFolder({
    'schedules.yaml': `{ calendars: { closed: { ics: closed.ics } },
      schedules: { report: { cron: '0 9 * * *', job: report, except: [{ calendar: closed }] } } }`,
    'closed.ics': `BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nDTSTART:20300101\nRRULE:FREQ=DAILY;COUNT=3\nEND:VEVENT\nEND:VCALENDAR\n`,
  });
  const args = ['preview', 'schedules.yaml', '--from', '2030-01-01T00:00:00Z', '--count', '1'];
  const { stdout, stderr } = await cli(args, { cwd });
  expect(stdout, stderr).toContain('2030-01-04');
});

test("a service loads the library's own files, as its handlers will", async () => {
  expect(await loadedByCli('worker --help')).toContain('/dist/libs/core/');
});

test('a short command works on a Node that cannot require an ES module', async () => {
  const args = ['--no-experimental-require-module', mainOf('cli'), 'runs', '--prefix', 'PREFIX'];
  expect(heavyIn(await loadedBy(args))).toEqual(['ioredis']);
});

test('a program that only enqueues does not load BullMQ', async () => {
  const program = `const { connect } = await import('cronledger');
    const ledger = await connect({ prefix: 'PREFIX' });
    await ledger.enqueue('job');
    await ledger.close();`;
  const files = await loadedBy(['--input-type=module', '--eval', program]);
  expect(heavyIn(files)).toEqual(['ioredis', 'pino']);
});
