import { Command } from 'commander';
import {
  type FileFlags,
  readFiles,
  readOptions,
  startAtOf,
  withFiles,
  withStartAt,
} from '../files.js';
import { printJson, printNotices } from '../output.js';

export function convertCommand(): Command {
  return withStartAt(withFiles(new Command('convert')))
    .description('print the files as one native file; needs no Redis')
    .option('--json', 'print JSON')
    .action(async (paths: string[], flags: FileFlags & { json?: boolean }) => {
      const options = { ...readOptions(flags), startAt: startAtOf(flags), partial: true };
      const { documents, notices } = await readFiles(paths, Date.now(), options);
      const { toNativeFile, toYaml } = await import('#formats');
      printNotices(notices);
      if (flags.json) printJson(toNativeFile(documents));
      else process.stdout.write(toYaml(toNativeFile(documents)));
    });
}
