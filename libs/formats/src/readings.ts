import { resolve } from 'node:path';
import { InputError, invalid, type Problem } from '#core';
import { Budget } from './budget.js';
import { detectFormat, emptyFile, type Format, type FormatName } from './formats.js';
import { setStart, setZone, zoneNotice } from './overrides.js';
import { type ReadContext, type Reading, remarks } from './reading.js';
import { findFiles, Source, STANDARD_INPUT } from './sources.js';
import { NOT_TEXT, readFailure, readText } from './text.js';

export interface ReadingOptions extends Omit<ReadContext, 'now'> {
  format?: FormatName | undefined;
  /** Written into the definitions as their `startAt`. */
  startAt?: number | undefined;
}

const NOT_A_SCHEDULE_FILE = 'this is not a schedule file, a manifest, a Salt schedule or a crontab';

/** Finds the files, and has each read by its format's reader. The readings come in the files' order. */
export async function readAll(
  paths: string[],
  now: number,
  { format: forced, timeZone, startAt }: ReadingOptions,
): Promise<Reading[]> {
  const { found, others } = await findFiles(paths).catch((error: unknown) => {
    const file = (error as NodeJS.ErrnoException).path;
    throw new InputError(readFailure(error).problems.map((problem) => ({ ...problem, file })));
  });
  const leftOut: Problem = { path: [], message: `${NOT_A_SCHEDULE_FILE}, so it is left out` };
  const bySource = new Map<Source, Reading[]>();
  const byFormat = new Map<Format, Source[]>();
  const budget = new Budget();
  const used: string[] = [];

  for (const file of found) {
    let source = new Source(file, budget);
    try {
      const piped = paths.includes(STANDARD_INPUT) && file.path === resolve(STANDARD_INPUT);
      source = new Source(file, budget, await readText(piped ? process.stdin : file.path));
      const format = detectFormat(source, forced);
      if (!format && file.path === file.root) {
        throw source.documents.length > 0
          ? invalid(`${NOT_A_SCHEDULE_FILE}; see --format`)
          : emptyFile();
      }
      bySource.set(source, format ? [] : [remarks(source, [leftOut])]);
      if (!format) continue;
      byFormat
        .set(format, byFormat.get(format) ?? [])
        .get(format)
        ?.push(source);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // A program that lies in a folder has no dot in its name either.
      const binary =
        file.path !== file.root &&
        !/\.[^/]*$|\/cron(tab|\.d)/.test(file.path) &&
        error.message === NOT_TEXT;
      bySource.set(source, [
        binary ? remarks(source, [leftOut]) : remarks(source, [], [...error.problems]),
      ]);
    }
    used.push(file.path);
  }

  for (const [{ read, localZone }, sources] of byFormat) {
    const told = new Set<Source>();
    for (const reading of await read(sources, { now, timeZone })) {
      if (timeZone !== undefined) setZone(reading, timeZone);
      const notice = localZone && !told.has(reading.source) && zoneNotice(reading, localZone);
      if (notice) {
        told.add(reading.source);
        reading.notices.push(notice);
      }
      if (startAt !== undefined) setStart(reading, startAt);
      bySource.get(reading.source)?.push(reading);
    }
  }

  const barren = paths.filter(
    (given) => !used.some((path) => `${path}/`.startsWith(`${resolve(given)}/`)),
  );
  return [
    ...[...bySource.values()].flat(),
    ...others.map((file) => remarks(new Source(file, budget), [leftOut])),
    ...barren.map((file) => {
      const problem = { path: [], message: 'this folder holds no schedule files' };
      return remarks(
        new Source({ file, path: resolve(file), root: resolve(file) }, budget),
        [],
        [problem],
      );
    }),
  ];
}
