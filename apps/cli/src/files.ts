import { type Command, Option } from 'commander';
import { loadZone, readTime, within } from '#core';
import { type FormatName, FORMATS, type ReadOptions } from '#formats';

export interface FileFlags {
  format?: FormatName;
  tz?: string;
  strict?: boolean;
  startAt?: string;
}

const FILES = 'files or folders, or - for standard input: native, Kubernetes, Salt or crontab';

export function withFiles(command: Command, argument = '<files...>'): Command {
  return command
    .argument(argument, FILES)
    .addOption(
      new Option('--format <format>', 'read every file as this').choices(Object.keys(FORMATS)),
    )
    .option('--tz <zone>', 'the time zone for what names none (default: "UTC")')
    .option('--strict', 'take notices for errors');
}

export function withStartAt(command: Command): Command {
  return command.option(
    '--start-at <time>',
    'let nothing fire before this; in --tz unless it has an offset',
  );
}

export function readOptions({ format, tz, strict }: FileFlags): ReadOptions {
  if (tz !== undefined) within(['--tz'], () => loadZone(tz));
  return { format, timeZone: tz, strict };
}

export function startAtOf({ startAt, tz = 'UTC' }: FileFlags): number | undefined {
  if (startAt === undefined) return undefined;
  const zone = within(['--tz'], () => loadZone(tz));
  return readTime('--start-at', startAt, zone);
}
