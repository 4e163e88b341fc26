import { resolve } from 'node:path';
import {
  type DefinitionSet,
  type FieldPath,
  InputError,
  noticesOfSets,
  pathOf,
  pathOfResource,
  type Problem,
} from '#core';
import { readNative } from './native.js';
import type { Reading } from './reading.js';
import { readText } from './text.js';

export interface ScheduleFile extends DefinitionSet {
  /** Absolute. */
  path: string;
}

export interface ScheduleFiles {
  files: ScheduleFile[];
  notices: Problem[];
  /** Adds the file and line to a problem with one of the definitions. */
  locate: (problem: Problem) => Problem;
}

/**
 * Reads and checks the files as one set. Any problem in any of them refuses them all. With
 * `partial`, they may name calendars and windows that only the store has.
 */
export async function readScheduleFiles(
  paths: string[],
  now: number,
  { partial = false } = {},
): Promise<ScheduleFiles> {
  const files: ScheduleFile[] = [];
  const problems: Problem[] = [];
  const homes = new Map<string, (path: FieldPath) => { file: string; line: number }>();
  const firstUses = new Map<string, string>();

  for (const [path, file] of new Map(paths.map((given) => [resolve(given), given]))) {
    const merged: ScheduleFile = { path, schedules: new Map(), resources: new Map() };
    for (const { schedules, resources, lineOf, problems: found } of await read(
      path,
      file,
      problems,
    )) {
      const home = (at: FieldPath): { file: string; line: number } => ({ file, line: lineOf(at) });
      for (const problem of found) problems.push({ ...problem, ...home(problem.path) });
      const claim = (id: string, at: FieldPath): void => {
        const first = firstUses.get(id);
        if (first)
          problems.push({
            path: at,
            ...home(at),
            message: `duplicate name, first used at ${first}; rename or remove one`,
          });
        else firstUses.set(id, `${file}:${lineOf(at)}`);
        homes.set(JSON.stringify(at.slice(0, 2)), home);
      };
      for (const [name, schedule] of schedules) {
        claim(`schedule:${name}`, pathOf(name, schedule));
        merged.schedules.set(name, schedule);
      }
      for (const [id, resource] of resources) {
        claim(id, pathOfResource(id));
        merged.resources.set(id, resource);
      }
    }
    files.push(merged);
  }
  if (problems.length > 0) throw new InputError(problems);

  const locate = (problem: Problem): Problem => ({
    ...problem,
    ...homes.get(JSON.stringify(problem.path.slice(0, 2)))?.(problem.path),
  });
  const { notices, unresolved } = noticesOfSets(files, now);
  if (unresolved.length > 0 && !partial) throw new InputError(unresolved.map(locate));
  return { files, notices: notices.map(locate), locate };
}

async function read(path: string, file: string, problems: Problem[]): Promise<Reading[]> {
  try {
    return await readNative(await readText(path), path);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const problem of error.problems) problems.push({ ...problem, file });
    return [];
  }
}
