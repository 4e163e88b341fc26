import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { describeProblem, ticksOf } from '#core';
import { readScheduleFiles, toNativeFile, toYaml } from '#formats';
import { scratchFolder } from '../../../test/support/scratch.js';

const NOW = Date.parse('2027-01-04');

/** Reads one text or several named ones, and checks on the way that `convert` changes nothing. */
export async function read(given, { paths, ...options } = {}) {
  const files = typeof given === 'string' ? { f: given } : given;
  const folder = scratchFolder(files);
  const shorten = (problem) => describeProblem(problem).replaceAll(`${folder}/`, '');
  const named = (paths ?? Object.keys(files)).map((name) => join(folder, name));
  const found = await readScheduleFiles(named, NOW, options).catch((error) => {
    if (!error.problems) throw error;
    return error;
  });
  if (found.problems) return { problems: found.problems.map(shorten) };

  const all = ({ files: sets }) =>
    sets.flatMap((set) => [...set.schedules, ...set.calendarsAndWindows]);
  const native = toNativeFile(found.documents);
  writeFileSync(join(folder, '.converted'), toYaml(native));
  const again = await readScheduleFiles([join(folder, '.converted')], NOW);
  expect(new Map(all(again))).toEqual(new Map(all(found)));
  return { ...native, notices: found.notices.map(shorten) };
}

export const ticks = (schedule, count, from = NOW) =>
  ticksOf(schedule, { from: new Date(from), count }).map((at) => at.toISOString().slice(5, 16));

export const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
