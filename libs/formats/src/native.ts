import { type FieldPath, parseSet, type Problem, sectionOf } from '#core';
import type { Reading, ScheduleInFile } from './reading.js';
import { parseYaml } from './yaml.js';

const TEXT_FIELDS = new Set<unknown>([
  'job',
  'command',
  'env',
  'workingDir',
  'stdin',
  'http',
  'queue',
  'labels',
]);

const isText = (path: FieldPath): boolean => TEXT_FIELDS.has(path[2]);

/** Reads cronledger's own schedule file, in YAML or JSON. */
export function readNative(text: string): Reading {
  const documents = parseYaml(text, isText).filter(({ value }) => value !== null);
  const reading: Reading = { schedules: [], problems: [] };
  // Most likely a file caught half written, and reading it as "no schedules" would prune them all.
  if (documents.length === 0) {
    const message = 'the file is empty; for no schedules, write "schedules: {}"';
    reading.problems.push({ path: [], message });
  }

  for (const { value, lineOf } of documents) {
    const problems: Problem[] = [];
    for (const [name, schedule] of parseSet(value, problems)) {
      const place: ScheduleInFile['place'] = (field) => {
        const path = [sectionOf(schedule), name, ...field];
        return { path, line: lineOf(path) };
      };
      reading.schedules.push({ name, schedule, place });
    }
    for (const problem of problems) {
      reading.problems.push({ ...problem, line: lineOf(problem.path) });
    }
  }
  return reading;
}
