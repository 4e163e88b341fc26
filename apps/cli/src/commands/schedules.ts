import type { Command } from 'commander';
import { describeWork, type Schedule } from '#core';
import type { ScheduleStatus } from '#engine';
import { storeCommand } from '#runtime';
import { type ListFlags, withListFlags } from '../ledger.js';
import { printList } from '../list.js';
import { type Cell, clip } from '../output.js';
import { showUtc } from '../times.js';

export function schedulesCommand(): Command {
  return withListFlags(storeCommand('schedules'), 10_000)
    .description('list the stored schedules')
    .action((flags: ListFlags) =>
      printList(flags, {
        name: 'schedules',
        headings: ['NAME', 'WHEN', 'RUNS', 'GROUP', 'NEXT', 'LAST SUCCESS', 'OWNER'],
        toRow,
        read: (ledger, query) => ledger.schedules.scan(query),
      }),
    );
}

function toRow(status: ScheduleStatus): Cell[] {
  const { name, definition, lastSuccessfulScheduledAt, owner } = status;
  return [
    name,
    when(definition),
    clip(describeWork(definition), 30),
    definition.group ?? '',
    next(status),
    showUtc(lastSuccessfulScheduledAt),
    owner,
  ];
}

function when({ cron, every, at, edge, timeZone, oneOff }: Schedule): string {
  if (oneOff) return 'once';
  if (edge) return `${edge.side} of ${edge.window}`;
  if (every !== undefined) return `every ${every}`;
  const rule = clip([cron ?? at ?? 'on start'].flat().join('; '), 40);
  return timeZone === undefined ? rule : `${rule} (${timeZone})`;
}

function next(status: ScheduleStatus): Cell {
  const { halted, stalledUntil, definition, oneOff, pause, nextDueAt, nextDueTick } = status;
  if (oneOff) return { text: oneOff.state ?? 'unfinished', colour: 'dim' };
  if (halted !== null) return { text: `halted: ${halted}`, colour: 'red' };
  if (stalledUntil) return { text: `stalled until ${showUtc(stalledUntil)}`, colour: 'red' };
  if (definition.suspend) return { text: 'suspended', colour: 'yellow' };
  if (pause) {
    const text = `paused${pause.until ? ` until ${showUtc(pause.until)}` : ''}${pause.note ? `: ${clip(pause.note, 40)}` : ''}`;
    return { text, colour: 'yellow' };
  }
  if (nextDueAt === null) return { text: 'none', colour: 'dim' };
  const [due, tick] = [showUtc(nextDueAt), showUtc(nextDueTick ?? nextDueAt)];
  return due === tick ? due : `${due} (tick ${tick})`;
}
