import { type Command, Option } from 'commander';
import { type Run, RUN_STATES, type RunState } from '#core';
import { type Colour, storeCommand } from '#runtime';
import { type ListFlags, withListFlags } from '../ledger.js';
import { printList } from '../list.js';
import { type Cell, clip } from '../output.js';
import { showSpan, showUtc } from '../times.js';

interface RunsFlags extends ListFlags {
  state?: RunState;
  job?: string;
}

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
    .option('--job <name>', "only this job's")
    .action((schedule: string | undefined, { state, job, ...flags }: RunsFlags) =>
      printList(flags, {
        name: 'runs',
        headings: HEADINGS,
        toRow,
        read: (ledger, query) => ledger.runs.scan({ ...query, schedule, state, job }),
      }),
    );
}

function toRow(run: Run): Cell[] {
  const { id, schedule, job, scheduledAt, state, startedAt, finishedAt, attempts, completions } =
    run;
  return [
    schedule === null || id.startsWith(`${schedule}-`) ? id : `${id} (${schedule})`,
    job ?? '',
    showUtc(scheduledAt),
    {
      text: state + (completions ? ` ${completions.succeeded}/${completions.needed}` : ''),
      colour: COLOURS[state],
    },
    showSpan(run.dueAt, startedAt),
    showSpan(startedAt, finishedAt),
    attempts > 0 ? String(attempts) : '',
    why(run),
  ];
}

function why({ state, reason, until, count, attemptHistory, progress, retryOf }: Run): string {
  if (state === 'running' && progress !== null)
    return `progress: ${clip(JSON.stringify(progress), 60)}`;
  if (reason === null) return retryOf === null ? '' : `retry of ${retryOf}`;
  if (until !== null && count !== 1)
    return `${reason}: ${count ?? 'all'} ticks to ${showUtc(until)}`;
  const failed = attemptHistory.findLast(({ cause }) => cause !== null && cause !== 'RunFailed');
  return failed?.error && (failed.cause !== reason || reason === 'InvalidPayload')
    ? `${reason}: ${clip(failed.error, 60)}`
    : reason;
}
