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
      const all = files.flatMap((file) => [...file.schedules]);
      const schedules = all.filter(([, { oneOff }]) => !oneOff).map(([name]) => name);
      const jobs = all.filter(([, { oneOff }]) => oneOff).map(([name]) => name);
      const andJobs = jobs.length > 0 ? ` and ${plural(jobs.length, 'job')}` : '';
      printNotices(notices);
      if (flags.json) printJson({ schedules, jobs, notices: notices.map(describeProblem) });
      else
        print(
          `valid: ${plural(schedules.length, 'schedule')}${andJobs} in ${plural(files.length, 'file')}`,
        );
    });
}
