import { Command } from 'commander';
import { describeProblem, pathOf, pathOfCalendarOrWindow, plural, SECTIONS } from '#core';
import { type FileFlags, readFiles, readOptions, withFiles } from '../files.js';
import { print, printJson, printNotices } from '../output.js';

export function validateCommand(): Command {
  return withFiles(new Command('validate'))
    .description('check schedule files; needs no Redis')
    .option('--json', 'print JSON')
    .action(async (paths: string[], flags: FileFlags & { json?: boolean }) => {
      const { files, notices, seen } = await readFiles(paths, Date.now(), readOptions(flags));
      const all = files.flatMap((file) => [...file.schedules]).filter(([, { edge }]) => !edge);
      const places = [
        ...all.map(([name, schedule]) => pathOf(name, schedule)),
        ...files.flatMap((file) =>
          [...file.calendarsAndWindows.keys()].map(pathOfCalendarOrWindow),
        ),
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
      else print(`valid: ${counts.join(', ') || 'no schedules'} in ${plural(seen.size, 'file')}`);
    });
}
