import { collect, is, parseSchedule, type Problem } from '#core';
import type { Reading, ScheduleInFile } from './reading.js';
import { parseYaml } from './yaml.js';

const TEXT_FIELDS = new Set<unknown>([
  'job',
  'command',
  'env',
  'workingDir',
  'queue',
  'labels',
  'stdin',
]);

const nativeFile = is.strict({ schedules: is.entries('a map of schedule names to schedules') });

/** Reads cronledger's own schedule file, in YAML or JSON. */
export function readNative(text: string): Reading {
  const documents = parseYaml(text, (path) => TEXT_FIELDS.has(path[2])).filter(
    ({ value }) => value !== null,
  );
  const reading: Reading = { schedules: [], problems: [] };
  // Most likely a file caught half written, and reading it as "no schedules" would prune them all.
  if (documents.length === 0) {
    const message = 'the file is empty; for no schedules, write "schedules: {}"';
    reading.problems.push({ path: [], message });
  }

  for (const { value, lineOf } of documents) {
    const problems: Problem[] = [];
    const entries = collect(problems, [], () => is.parse(nativeFile, value).schedules) ?? [];
    for (const [name, input] of entries) {
      const path = ['schedules', name];
      const schedule = collect(problems, path, () => parseSchedule(name, input));
      const place: ScheduleInFile['place'] = (field) => ({
        path: [...path, ...field],
        line: lineOf([...path, ...field]),
      });
      if (schedule) reading.schedules.push({ name, schedule, place });
    }
    for (const problem of problems)
      reading.problems.push({ ...problem, line: lineOf(problem.path) });
  }
  return reading;
}
