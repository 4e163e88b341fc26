import { Command } from 'commander';
import { describeProblem, pathOf, pathOfResource } from '#core';
import { readScheduleFiles } from '#formats';
import { plural, print, printJson, printNotices } from '../output.js';

const SECTIONS = ['schedules', 'jobs', 'calendars', 'windows'];

export function validateCommand(): Command {
  return new Command('validate')
    .description('check schedule files; needs no Redis')
    .argument('<files...>', 'schedule files')
    .option('--json', 'print JSON')
    .action(async (paths: string[], flags: { json?: boolean }) => {
      const { files, notices } = await readScheduleFiles(paths, Date.now());
      const all = files.flatMap((file) => [...file.schedules]).filter(([, { edge }]) => !edge);
      const places = [
        ...all.map(([name, schedule]) => pathOf(name, schedule)),
        ...files.flatMap((file) => [...file.resources.keys()].map(pathOfResource)),
      ];
      const names = SECTIONS.map(
        (section) =>
          [section, places.filter(([one]) => one === section).map(([, name]) => name)] as const,
      );
      const counts = names.flatMap(([section, { length }]) =>
        length > 0 ? plural(length, section.slice(0, -1)) : [],
      );
      printNotices(notices);
      if (flags.json)
        printJson({ ...Object.fromEntries(names), notices: notices.map(describeProblem) });
      else
        print(`valid: ${counts.join(', ') || 'no schedules'} in ${plural(files.length, 'file')}`);
    });
}
