import { Command } from 'commander';
import { describeProblem, Rule, ticksOf } from '#core';
import { readScheduleFiles } from '#formats';
import { type Cell, printJson, printNotices, printTable } from '../output.js';
import { readFrom, showLocal, showUtc } from '../times.js';
import { withTickFlags } from './next.js';

interface PreviewFlags {
  from?: string;
  count: number;
  json?: boolean;
}

export function previewCommand(): Command {
  return withTickFlags(new Command('preview'))
    .description('show the coming ticks of every schedule in the files; needs no Redis')
    .argument('<files...>', 'schedule files')
    .action(preview);
}

async function preview(paths: string[], { count, ...flags }: PreviewFlags): Promise<void> {
  const from = readFrom(flags.from);
  const { files, notices } = await readScheduleFiles(paths, from.getTime());
  const all = files.flatMap((file) => [...file.schedules]);
  const jobs = all.filter(([, { oneOff }]) => oneOff).map(([name]) => ({ name }));
  const schedules = all
    .filter(([, { oneOff }]) => !oneOff)
    .map(([name, schedule]) => ({
      name,
      timeZone: new Rule(schedule, { name, since: 0 }).timeZone,
      next: ticksOf(schedule, { from, count, name }),
    }));

  printNotices(notices);
  if (flags.json) {
    printJson({ schedules, windows: [], jobs, notices: notices.map(describeProblem) });
    return;
  }
  const rows = schedules.flatMap(({ name, timeZone, next }): Cell[][] =>
    next.length === 0
      ? [[name, timeZone, { text: 'no ticks would run', colour: 'dim' }]]
      : next.map((tick, index) => [
          ...(index === 0 ? [name, timeZone] : ['', '']),
          showLocal(tick, timeZone),
          showUtc(tick),
        ]),
  );
  for (const { name } of jobs) rows.push([name, '', 'once, when first applied']);
  printTable(['SCHEDULE', 'ZONE', 'LOCAL', 'UTC'], rows);
}
