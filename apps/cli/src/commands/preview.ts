import { Command } from 'commander';
import {
  describeExpression,
  describeProblem,
  pathOfCalendarOrWindow,
  toIso,
  type Window,
  type WindowState,
  windowState,
  withReferences,
} from '#core';
import { type FileFlags, readFiles, readOptions, withFiles } from '../files.js';
import { print, printJson, printNotices, printTable } from '../output.js';
import { previewOf, printPreview } from '../ticks.js';
import { readFrom, showLocal, showUtc } from '../times.js';
import { withTickFlags } from './next.js';

interface PreviewFlags extends FileFlags {
  from?: string;
  count: number;
  json?: boolean;
}

export function previewCommand(): Command {
  return withTickFlags(withFiles(new Command('preview')))
    .description('show the coming ticks and spans of everything in the files; needs no Redis')
    .action(preview);
}

async function preview(paths: string[], { count, ...flags }: PreviewFlags): Promise<void> {
  const from = readFrom(flags.from, flags.tz);
  const { files, notices } = await readFiles(paths, from.getTime(), readOptions(flags));
  const all = files.flatMap((file) => [...file.schedules]);
  const calendarsAndWindows = new Map(files.flatMap((file) => [...file.calendarsAndWindows]));
  const jobs = all.filter(([, { oneOff }]) => oneOff).map(([name]) => ({ name }));
  const own = all
    .filter(([, { oneOff, edge }]) => !oneOff && !edge)
    .map(([name, schedule]) => ({
      ...previewOf(name, withReferences(schedule, calendarsAndWindows), from, count),
      after: schedule.after,
    }));
  const byName = new Map(own.map((one) => [one.name, one]));
  const forecasts = own.map((one) => ({
    ...one,
    upstreams: one.after?.flatMap((name) => byName.get(name) ?? []),
  }));
  const windows = [...calendarsAndWindows].flatMap(([id, window]) =>
    'days' in window
      ? []
      : {
          window,
          state: {
            name: pathOfCalendarOrWindow(id)[1],
            ...windowState([window], from.getTime(), count),
          },
        },
  );

  printNotices(notices);
  if (flags.json) {
    const schedules = forecasts.map(({ name, after, timetable, ticks }) => ({
      name,
      after,
      timeZone: timetable.rule.zone.name,
      next: ticks.map(toIso),
    }));
    printJson({
      schedules,
      windows: windows.map(({ state }) => state),
      jobs,
      notices: notices.map(describeProblem),
    });
    return;
  }
  const sections = [
    ...forecasts.map((one) => (): void => printPreview(one, `${one.name}: `)),
    ...windows.map(
      ({ window, state }) =>
        (): void =>
          printWindow(window, state),
    ),
    ...jobs.map(
      ({ name }) =>
        (): void =>
          print(`${name}: Once, when first applied`),
    ),
  ];
  for (const [index, section] of sections.entries()) {
    if (index > 0) print('');
    section();
  }
}

function printWindow(window: Window, { name, active, next }: WindowState & { name: string }): void {
  const { start, end, dayMatch, timeZone = 'UTC', desiredReplicas = 1 } = window;
  const [opens = '', closes = ''] = [start, end].map((text) =>
    describeExpression(text, dayMatch).replace(/^./, (first) => first.toLowerCase()),
  );
  print(
    `${name}: Opens ${opens}; closes ${closes}; ${desiredReplicas} replicas${active ? '; open' : ''}`,
  );
  const rows = next
    .map((span) => [span.start, span.end])
    .map((times) => [
      ...times.map((time) => showLocal(new Date(time), timeZone)),
      times.map(showUtc).join(' to '),
    ]);
  if (rows.length > 0) printTable([`OPENS (${timeZone})`, 'CLOSES', 'UTC'], rows);
}
