import { Command } from 'commander';
import { describeProblem } from '#core';
import { readScheduleFiles } from '#formats';
import { plural, print, printJson, printNotices } from '../output.js';

export function validateCommand(): Command {
  return new Command('validate')
    .description('check schedule files; needs no Redis')
    .argument('<files...>', 'schedule files')
    .option('--json', 'print JSON')
    .action(async (paths: string[], flags: { json?: boolean }) => {
      const { files, notices } = await readScheduleFiles(paths, Date.now());
      const names = files.flatMap(({ schedules }) => [...schedules.keys()]);
      printNotices(notices);
      if (flags.json) printJson({ schedules: names, notices: notices.map(describeProblem) });
      else print(`valid: ${plural(names.length, 'schedule')} in ${plural(files.length, 'file')}`);
    });
}
