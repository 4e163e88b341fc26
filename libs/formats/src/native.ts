import { dirname, resolve } from 'node:path';
import { type FieldPath, invalid, messageOf, parseSet, type Problem, quote } from '#core';
import type { Reading } from './reading.js';
import { readText } from './text.js';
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
  'only',
  'except',
  'group',
]);

// A window's jobs are one level deeper than a schedule.
const isText = (path: FieldPath): boolean =>
  TEXT_FIELDS.has(path[2]) || (path[0] === 'windows' && TEXT_FIELDS.has(path[3]));

/** Reads cronledger's own schedule file, in YAML or JSON. */
export async function readNative(text: string, path: string): Promise<Reading[]> {
  const documents = parseYaml(text, isText).filter(({ value }) => value !== null);
  // Most likely a file caught half written, and reading it as "no schedules" would prune them all.
  if (documents.length === 0)
    throw invalid('the file is empty; for no schedules, write "schedules: {}"');

  const readings: Reading[] = [];
  for (const { value, lineOf } of documents) {
    const problems: Problem[] = [];
    await inlineIcsFiles(value, dirname(path), problems);
    readings.push({ ...parseSet(value, problems), problems, lineOf });
  }
  return readings;
}

/** Replaces each calendar's `ics` with the dates in that file, so producers never need the file. */
async function inlineIcsFiles(
  document: unknown,
  folder: string,
  problems: Problem[],
): Promise<void> {
  const { calendars } = Object(document) as {
    calendars?: Record<string, { ics?: unknown; dates?: unknown } | null>;
  };
  for (const [name, calendar] of Object.entries(calendars ?? {})) {
    const { ics, dates = [] } = calendar ?? {};
    if (!calendar || ics === undefined) continue;
    delete calendar.ics;
    calendar.dates = dates;
    try {
      if (typeof ics !== 'string') throw invalid('expected the path of a file');
      const { datesInIcs } = await import('./ics.js');
      const found = datesInIcs(await readText(resolve(folder, ics)));
      if (Array.isArray(dates)) calendar.dates = dates.concat(found);
    } catch (error) {
      problems.push({
        path: ['calendars', name, 'ics'],
        message: `${quote(ics)}: ${messageOf(error)}`,
      });
    }
  }
}
