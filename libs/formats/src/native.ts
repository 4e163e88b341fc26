import { dirname, resolve } from 'node:path';
import { type FieldPath, InputError, invalid, type Problem, quote } from '#core';
import { costOfText, costOfValue } from './budget.js';
import { orRefusal, type Reading, remarks } from './reading.js';
import type { Source } from './sources.js';
import { readText } from './text.js';

const TEXT_FIELDS = new Set<unknown>([
  'job',
  'command',
  'env',
  'workingDir',
  'stdin',
  'http',
  'queue',
  'labels',
  'at',
  'anchorAt',
  'startAt',
  'endAt',
  'dates',
  'only',
  'except',
  'group',
]);

// A window's jobs are one level deeper than a schedule.
const isText = (path: FieldPath): boolean =>
  TEXT_FIELDS.has(path[2]) || (path[0] === 'windows' && TEXT_FIELDS.has(path[3]));

/** Reads cronledger's own schedule file, in YAML or JSON. */
export async function readNative(sources: Source[]): Promise<Reading[]> {
  const readings = sources.flatMap((source) =>
    orRefusal(source, () =>
      source.documents.map(({ read, lineOf }): Reading => {
        const document = read({ isText });
        // In JSON, this is how a file names its schema to an editor.
        delete (Object(document) as { $schema?: unknown }).$schema;
        return {
          ...remarks(source, []),
          document,
          placeOf: (path) => ({ path, line: lineOf(path) }),
        };
      }),
    ),
  );
  for (const reading of readings) await inlineIcsFiles(reading);
  return readings;
}

/** Replaces each calendar's `ics` with the dates in that file, so producers never need the file. */
async function inlineIcsFiles({
  document,
  source,
  problems,
  notices,
  placeOf,
}: Reading): Promise<void> {
  const { calendars } = Object(document) as {
    calendars?: Record<string, { ics?: unknown; dates?: unknown } | null>;
  };
  for (const [name, calendar] of Object.entries(calendars ?? {})) {
    const { ics, dates = [] } = calendar ?? {};
    if (!calendar || ics === undefined) continue;
    delete calendar.ics;
    calendar.dates = dates;
    const about = (message: string): Problem => ({
      ...placeOf(['calendars', name, 'ics']),
      message: `${quote(ics)}: ${message}`,
    });
    try {
      if (typeof ics !== 'string') throw invalid('expected the path of a file');
      const { datesInIcs } = await import('./ics/ics.js');
      const path = resolve(dirname(source.path), ics);
      source.includes.push(path);
      const { text } = await readText(path);
      // Once as text, and once as properties.
      source.spend(2 * costOfText(text));
      const found = datesInIcs(text);
      source.spend(costOfValue(found.dates));
      if (Array.isArray(dates)) calendar.dates = dates.concat(found.dates);
      for (const notice of found.notices) notices.push(about(notice));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(about(error.message));
    }
  }
}
