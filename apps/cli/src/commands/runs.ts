import { type Command, Option } from 'commander';
import { type Run, RUN_STATES, type RunState } from '#core';
import { type Colour, storeCommand } from '#runtime';
import { type ListFlags, readList, withListFlags } from '../ledger.js';
import { type Cell, clip, print, printJson, printTable } from '../output.js';
import { showSpan, showUtc } from '../times.js';

const COLOURS: Record<RunState, Colour> = {
  scheduled: 'dim',
  waiting: 'yellow',
  running: 'cyan',
  succeeded: 'green',
  failed: 'red',
  skipped: 'dim',
  cancelled: 'dim',
};

const HEADINGS = ['RUN', 'JOB', 'SCHEDULED', 'STATE', 'LATE', 'TOOK', 'ATTEMPTS', 'WHY'];

export function runsCommand(): Command {
  return withListFlags(storeCommand('runs'), 100)
    .description('list runs and skipped ticks, newest first')
    .argument('[schedule]', "only this schedule's")
    .addOption(new Option('--state <state>', 'only those in this state').choices(RUN_STATES))
    .action(async (schedule: string | undefined, flags: ListFlags & { state?: RunState }) => {
      const runs = await readList(flags, (ledger, query) =>
        ledger.runs.list({ ...query, schedule, state: flags.state }),
      );
      if (flags.json) printJson(runs);
      else if (runs.length === 0) print('no runs');
      else printTable(HEADINGS, runs.map(toRow));
    });
}

function toRow(run: Run): Cell[] {
  const { id, schedule, job, scheduledAt, state, startedAt, finishedAt, attempts } = run;
  return [
    schedule === null || id.startsWith(`${schedule}-`) ? id : `${id} (${schedule})`,
    job ?? '(command)',
    showUtc(scheduledAt),
    { text: state, colour: COLOURS[state] },
    showSpan(scheduledAt, startedAt),
    showSpan(startedAt, finishedAt),
    attempts > 0 ? String(attempts) : '',
    why(run),
  ];
}

function why({ reason, until, count, attemptHistory }: Run): string {
  if (reason === null) return '';
  if (until !== null && count !== 1)
    return `${reason}: ${count ?? 'all'} ticks to ${showUtc(until)}`;
  const error = reason === 'DeadlineExceeded' ? null : attemptHistory.at(-1)?.error;
  return error ? `${reason}: ${clip(error, 60)}` : reason;
}
