import type { Command } from 'commander';
import { describeSpan } from '#core';
import type { JobStats, OutcomeStats, Timings } from '#engine';
import { between, storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { printList } from '../list.js';
import { type Cell, print, printTable } from '../output.js';
import { showUtc } from '../times.js';

interface StatsFlags extends StoreFlags {
  since?: string;
  step?: string;
  limit: number;
}

const HEADINGS = [
  'SUCCEEDED',
  'FAILED',
  'CANCELLED',
  'SKIPPED',
  'TOOK P50/P95/MAX',
  'LATE P50/P95/MAX',
];

const UNNAMED = { command: '(commands)', http: '(HTTP calls)', job: '(other jobs)' };

export function statsCommand(): Command {
  return storeCommand('stats')
    .description("count each job's outcomes, with their durations and lateness")
    .argument('[job]', "only this job's, over time")
    .option('--since <time>', 'a time, or how long ago, such as 1h (default: 30d)')
    .option('--step <duration>', "how much time each line of a job's series covers")
    .option('--limit <count>', 'the most jobs to show', between(1, 999_999), 100)
    .action(async (job: string | undefined, { since, step, ...flags }: StatsFlags) => {
      const query = { job, since, step };
      if (job !== undefined && !flags.json) {
        const [stats] = await withLedger(flags, (ledger) => ledger.jobs.stats(query));
        if (stats) printSeries(stats);
        else print('no outcomes');
        return;
      }
      await printList(flags, {
        name: 'outcomes',
        headings: ['JOB', ...HEADINGS],
        toRow: (stats: JobStats) => [stats.job ?? UNNAMED[stats.kind], ...toCells(stats)],
        read: (ledger, { limit }) => ledger.jobs.scanStats({ ...query, limit }),
      });
    });
}

function printSeries(stats: JobStats): void {
  const rows = stats.series.map((point) => [showUtc(point.at), ...toCells(point)]);
  printTable(['FROM', ...HEADINGS], [...rows, ['total', ...toCells(stats)]]);
}

function toCells(stats: OutcomeStats): Cell[] {
  const { succeeded, failed, cancelled, skipped, duration, lateness } = stats;
  return [
    String(succeeded),
    { text: String(failed), colour: failed > 0 ? 'red' : undefined },
    String(cancelled),
    String(skipped),
    showTimings(duration),
    showTimings(lateness),
  ];
}

function showTimings(timings: Timings | null): string {
  return timings ? [timings.p50Ms, timings.p95Ms, timings.maxMs].map(describeSpan).join(' / ') : '';
}
