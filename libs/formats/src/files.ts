import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { InputError, invalid, messageOf, noticesFor, type Problem, type Schedule } from '#core';
import { readNative } from './native.js';
import type { Reading } from './reading.js';

export interface ScheduleFile {
  /** Absolute. */
  path: string;
  schedules: Map<string, Schedule>;
}

export interface ScheduleFiles {
  files: ScheduleFile[];
  notices: Problem[];
  /** Where each name is defined. */
  places: Map<string, { file: string; line: number }>;
}

const MAX_FILE_BYTES = 20 * 1024 * 1024;

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'no such file',
  EISDIR: 'this is a folder; name the files in it',
  EACCES: 'no permission to read this file',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'this is not UTF-8 text; save it as UTF-8',
};

/** Reads and checks the files as one set. Any problem in any of them refuses them all. */
export async function readScheduleFiles(paths: string[], now: number): Promise<ScheduleFiles> {
  const result: ScheduleFiles = { files: [], notices: [], places: new Map() };
  const problems: Problem[] = [];

  for (const [path, file] of new Map(paths.map((given) => [resolve(given), given]))) {
    const reading = await read(path);
    for (const problem of reading.problems) problems.push({ ...problem, file });

    const schedules = new Map<string, Schedule>();
    for (const { name, schedule, place } of reading.schedules) {
      const first = result.places.get(name);
      if (first === undefined) result.places.set(name, { file, line: place([]).line });
      else {
        const message = `duplicate name, first used at ${first.file}:${first.line}; rename or remove one`;
        problems.push({ file, ...place([]), message });
      }
      for (const { path: field, message } of noticesFor(name, schedule, now)) {
        result.notices.push({ file, ...place(field), message });
      }
      schedules.set(name, schedule);
    }
    result.files.push({ path, schedules });
  }
  if (problems.length > 0) throw new InputError(problems);
  return result;
}

async function read(path: string): Promise<Reading> {
  try {
    return readNative(await readText(path));
  } catch (error) {
    if (error instanceof InputError) return { schedules: [], problems: [...error.problems] };
    const { code = '' } = error as NodeJS.ErrnoException;
    const message = READ_FAILURES[code] ?? `cannot be read: ${messageOf(error)}`;
    return { schedules: [], problems: [{ path: [], message }] };
  }
}

async function readText(path: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
  if (bytes.length > MAX_FILE_BYTES) throw invalid('a file is at most 20 MiB; split it');
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
}
