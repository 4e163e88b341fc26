import { type Command, Option } from 'commander';
import { loadZone, readTime, within } from '#core';
import type { FormatName, ReadOptions, ScheduleFiles } from '#formats';

export interface FileFlags {
  format?: FormatName;
  tz?: string;
  strict?: boolean;
  startAt?: string;
}

// Named here, as the readers are loaded only to read. The type keeps the list whole.
const FORMAT_NAMES = Object.keys({
  native: true,
  kubernetes: true,
  salt: true,
  crontab: true,
  'system-crontab': true,
} satisfies Record<FormatName, true>);

const FILES = 'files or folders, or - for standard input: native, Kubernetes, Salt or crontab';

export function withFiles(command: Command, argument = '<files...>'): Command {
  return command
    .argument(argument, FILES)
    .addOption(new Option('--format <format>', 'read every file as this').choices(FORMAT_NAMES))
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

export async function readFiles(
  paths: string[],
  now: number,
  options: ReadOptions,
): Promise<ScheduleFiles> {
  const { readScheduleFiles } = await import('#formats');
  return readScheduleFiles(paths, now, options);
}

export function startAtOf({ startAt, tz = 'UTC' }: FileFlags): number | undefined {
  if (startAt === undefined) return undefined;
  const zone = within(['--tz'], () => loadZone(tz));
  return readTime('--start-at', startAt, zone);
}
