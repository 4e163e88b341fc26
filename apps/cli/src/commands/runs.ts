import type { Command } from 'commander';
import { invalid, type Run, type RunState } from '#core';
import type { Ledger } from '#engine';
import { type Colour, storeCommand } from '#runtime';
import { type ListFlags, withListFlags } from '../ledger.js';
import { printList } from '../list.js';
import { type Cell, clip } from '../output.js';
import { type FilterFlags, hasFilter, queryOf, withFilters } from '../run-filters.js';
import { showSpan, showUtc } from '../times.js';

interface RunsFlags extends ListFlags, FilterFlags {
  key?: string;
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

const HEADINGS = [
  'RUN',
  'JOB',
  'GROUP',
  'SCHEDULED',
  'STATE',
  'LATE',
  'TOOK',
  'ATTEMPTS',
  'WHY',
  'RETRIED BY',
];

export function runsCommand(): Command {
  return withFilters(withListFlags(storeCommand('runs'), 100))
    .description('list runs and skipped ticks, newest first')
    .argument('[schedule]', "only this schedule's")
    .option('--key <key>', 'with --job, the run that holds this enqueue key')
    .action((schedule: string | undefined, flags: RunsFlags) =>
      printList(flags, {
        name: 'runs',
        headings: HEADINGS,
        toRow,
        read: (ledger, { limit }) => read(ledger, { ...flags, schedule, limit }),
      }),
    );
}

async function* read(ledger: Ledger, flags: RunsFlags): AsyncGenerator<Run, void> {
  const { job, key, limit } = flags;
  if (key === undefined) return yield* ledger.runs.scan({ ...queryOf(flags), limit });
  if (job === undefined || hasFilter({ ...flags, job: undefined }))
    throw invalid('--key needs --job, and takes no other filter');
  const run = await ledger.runs.byKey(job, key);
  if (run) yield run;
}

function toRow(run: Run): Cell[] {
  const { id, schedule, job, scheduledAt, state, startedAt, finishedAt, attempts, completions } =
    run;
  return [
    schedule === null || id.startsWith(`${schedule}-`) ? id : `${id} (${schedule})`,
    job ?? '',
    run.group ?? '',
    showUtc(scheduledAt),
    {
      text: state + (completions ? ` ${completions.succeeded}/${completions.needed}` : ''),
      colour: COLOURS[state],
    },
    showSpan(run.dueAt, startedAt),
    showSpan(startedAt, finishedAt),
    attempts > 0 ? String(attempts) : '',
    why(run),
    run.retriedBy ?? '',
  ];
}

function why({ state, reason, until, count, attemptHistory, progress, retryOf }: Run): string {
  if (state === 'running' && progress !== null)
    return `progress: ${clip(JSON.stringify(progress), 60)}`;
  const step = state === 'running' && attemptHistory.at(-1)?.step;
  if (step) return `step: ${clip(step, 60)}`;
  if (reason === null) return retryOf === null ? '' : `retry of ${retryOf}`;
  if (until !== null && count !== 1)
    return `${reason}: ${count ?? 'all'} ticks to ${showUtc(until)}`;
  const failed = attemptHistory.findLast(({ cause }) => cause !== null && cause !== 'RunFailed');
  return failed?.error && (failed.cause !== reason || reason === 'InvalidPayload')
    ? `${reason}: ${clip(failed.error, 60)}`
    : reason;
}
