// Holds the readers to a folder of real schedule files, whose expected.json has the right reading of
// each. The files are other people's, so they are not in this repository, and are never executed.
import { deepStrictEqual, match, strictEqual } from 'node:assert';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import pLimit from 'p-limit';

const [folder] = process.argv.slice(2);
const { from, files } = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));

function cli(args, input = '') {
  return new Promise((resolve) => {
    const child = execFile(
      process.execPath,
      ['dist/apps/cli/src/main.js', ...args],
      (_, stdout, stderr) => resolve({ status: child.exitCode, stdout, stderr }),
    );
    child.stdin.end(input);
  });
}

async function output(args, input) {
  const { status, stdout, stderr } = await cli(args, input);
  strictEqual(status, 0, stderr);
  return stdout;
}

async function preview(args, input) {
  const { notices, ...reading } = JSON.parse(
    await output(['preview', ...args, '--from', from, '--count', '3', '--json'], input),
  );
  return reading;
}

const sorted = (list) => list.map((item) => JSON.stringify(item)).sort();

const inShort = ({ schedules, windows, jobs }) => ({
  schedules: sorted(schedules.map((ticks) => ticks.map(Date.parse))),
  windows: sorted(
    windows.map(({ active, start, end }) => [active, Date.parse(start), Date.parse(end)]),
  ),
  jobs,
});

async function check(name, expected) {
  const args = [join(folder, name), ...(expected.format ? ['--format', expected.format] : [])];
  if (expected.refused) {
    const { status, stderr } = await cli(['preview', ...args]);
    strictEqual(status, 2);
    const lines = expected.refused.match(/\d+/g);
    if (lines) deepStrictEqual(stderr.match(/(?<=:)\d+(?=: )/g), lines);
    else match(stderr, new RegExp(expected.refused));
    return;
  }
  const reading = await preview(args);
  const found = {
    schedules: reading.schedules.map(({ next }) => next),
    windows: reading.windows.map(({ active, next }) => ({ active, ...next[0] })),
    jobs: reading.jobs.length,
  };
  deepStrictEqual(inShort(found), inShort(expected));
  deepStrictEqual(await preview(['-'], await output(['convert', ...args])), reading);
}

const limit = pLimit(availableParallelism());
const failures = await Promise.all(
  Object.entries(files).map(([name, expected]) =>
    limit(() =>
      check(name, expected).then(
        () => [],
        (error) => `${name}: ${error.message}`,
      ),
    ),
  ),
).then((results) => results.flat());
for (const failure of failures) console.error(failure);
console.log(`${Object.keys(files).length} sample files, ${failures.length} misread`);
process.exitCode = failures.length > 0 ? 1 : 0;
