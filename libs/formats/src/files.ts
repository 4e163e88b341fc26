import { resolve } from 'node:path';
import {
  checkUpstreams,
  type DefinitionSet,
  describeProblem,
  type FieldPath,
  InputError,
  MAX_PROBLEMS,
  noticesOfSets,
  parseSet,
  pathOf,
  pathOfCalendarOrWindow,
  type Problem,
} from '#core';
import { OverBudget } from './budget.js';
import { damageIn } from './damage.js';
import type { Reading } from './reading.js';
import { readAll, type ReadingOptions } from './readings.js';

/** All that one named file or folder defines. */
export interface ScheduleFile extends DefinitionSet {
  /** Absolute. */
  path: string;
}

export interface ScheduleFiles {
  files: ScheduleFile[];
  /** Each file that was looked at, as it is shown, and whether it held definitions. */
  seen: Map<string, boolean>;
  notices: Problem[];
  /** The same definitions as native documents, with only what their sources gave. */
  documents: unknown[];
  /** The absolute paths of the other files that they draw on. */
  includes: string[];
  /** Those of the files whose last line has no end. */
  unended: string[];
  /** Adds the file and line to a problem with one of the definitions. */
  locate: (problem: Problem) => Problem;
}

export interface ReadOptions extends ReadingOptions {
  /** Whether the files may name calendars, windows and upstreams that only the store has. */
  partial?: boolean | undefined;
  /** Whether a notice refuses the files. */
  strict?: boolean | undefined;
}

/** Reads and checks files, folders and `-` as one set. Any problem in any of them refuses them all. */
export async function readScheduleFiles(
  paths: string[],
  now: number,
  options: ReadOptions = {},
): Promise<ScheduleFiles> {
  const readings = await readAll(paths, now, options).catch((error: unknown) => {
    if (!(error instanceof OverBudget)) throw error;
    throw new InputError([{ file: error.file, path: [], message: error.message }]);
  });
  const { files, locate } = merge(paths, readings);
  const { notices: doubts, unresolved } = noticesOfSets(files, now);
  const { problems, unknown } = checkUpstreams(
    new Map(files.flatMap((file) => [...file.schedules])),
  );
  const refused = options.partial ? problems : [...unresolved, ...unknown, ...problems];
  if (refused.length > 0) throw new InputError(refused.map(locate));

  const notices = inOrder(readings, [
    ...readings.flatMap(({ source: { file }, notices: own }) =>
      own.map((one) => ({ ...one, file })),
    ),
    ...doubts.map(locate),
  ]);
  if (options.strict && notices.length > 0) throw new InputError(notices);
  const defining = readings.filter(({ document }) => document !== undefined);
  const sources = [...new Set(defining.map(({ source }) => source))];
  return {
    files,
    seen: new Map(
      [...readings, ...defining].map(({ source, document }) => [
        source.file,
        document !== undefined,
      ]),
    ),
    notices,
    documents: defining.map(({ document }) => document),
    includes: sources.flatMap(({ includes }) => includes),
    unended: sources.filter(({ text }) => !/[\n}]$/.test(text)).map(({ path }) => path),
    locate,
  };
}

function merge(paths: string[], readings: Reading[]): Pick<ScheduleFiles, 'files' | 'locate'> {
  const files = new Map<string, ScheduleFile>(
    paths
      .map((given) => resolve(given))
      .map((path) => [path, { path, schedules: new Map(), calendarsAndWindows: new Map() }]),
  );
  const problems = damageIn(readings);
  const homes = new Map<string, Reading>();
  const firstUses = new Map<string, { reading: Reading; path: FieldPath }>();
  const place = ({ source, placeOf }: Reading, problem: Problem): Problem => ({
    ...problem,
    ...placeOf(problem.path),
    file: source.file,
  });

  for (const reading of readings) {
    if (problems.length >= MAX_PROBLEMS) break;
    const { source, document } = reading;
    for (const problem of reading.problems) problems.push({ ...problem, file: source.file });
    if (document === undefined) continue;
    const found: Problem[] = [];
    const { schedules, calendarsAndWindows } = parseSet(document, found);
    const claim = (id: string, path: FieldPath): void => {
      const first = firstUses.get(id);
      if (first) {
        const { file, line } = place(first.reading, { path: first.path, message: '' });
        const where = describeProblem({ file, line, path: [], message: '' });
        found.push({
          path,
          message: `duplicate name, first used at ${where}; rename or remove one`,
        });
      } else firstUses.set(id, { reading, path });
      homes.set(JSON.stringify(path.slice(0, 2)), reading);
    };
    for (const [name, schedule] of schedules) {
      claim(`schedule:${name}`, pathOf(name, schedule));
      files.get(source.root)?.schedules.set(name, schedule);
    }
    for (const [id, calendarOrWindow] of calendarsAndWindows) {
      claim(id, pathOfCalendarOrWindow(id));
      files.get(source.root)?.calendarsAndWindows.set(id, calendarOrWindow);
    }
    for (const problem of found) problems.push(place(reading, problem));
  }
  if (problems.length > 0) throw new InputError(inOrder(readings, problems));

  const locate = (problem: Problem): Problem => {
    const home = homes.get(JSON.stringify(problem.path.slice(0, 2)));
    return home ? place(home, problem) : problem;
  };
  return { files: [...files.values()], locate };
}

function inOrder(readings: Reading[], problems: Problem[]): Problem[] {
  const ranks = new Map(readings.map(({ source }, index) => [source.file, index]));
  const rank = ({ file = '' }: Problem): number => ranks.get(file) ?? 0;
  return problems.sort((a, b) => rank(a) - rank(b) || (a.line ?? 0) - (b.line ?? 0));
}
