import { Command } from 'commander';
import { readScheduleFiles, toNativeFile, toYaml } from '#formats';
import { type FileFlags, readOptions, startAtOf, withFiles, withStartAt } from '../files.js';
import { printJson, printNotices } from '../output.js';

export function convertCommand(): Command {
  return withStartAt(withFiles(new Command('convert')))
    .description('print the files as one native file; needs no Redis')
    .option('--json', 'print JSON')
    .action(async (paths: string[], flags: FileFlags & { json?: boolean }) => {
      const options = { ...readOptions(flags), startAt: startAtOf(flags), partial: true };
      const { documents, notices } = await readScheduleFiles(paths, Date.now(), options);
      printNotices(notices);
      if (flags.json) printJson(toNativeFile(documents));
      else process.stdout.write(toYaml(toNativeFile(documents)));
    });
}
