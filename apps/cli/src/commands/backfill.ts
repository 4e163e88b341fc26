import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { CronledgerError, plural } from '#core';
import type { BackfillTick, Ledger } from '#engine';
import { storeCommand, tell } from '#runtime';
import { selectionOf, type SelectionFlags, withLedger, withSelection } from '../ledger.js';
import { print, printJson, printTable } from '../output.js';
import { showUtc } from '../times.js';

interface BackfillFlags extends SelectionFlags {
  from: string;
  to: string;
  sinceCreation?: boolean;
  force?: boolean;
  dryRun?: boolean;
  wait?: boolean;
}

const POLL_MS = 200;
const BAR_WIDTH = 30;

export function backfillCommand(): Command {
  return withSelection(storeCommand('backfill'), true)
    .description('run the past ticks in a range that have no successful run, oldest first')
    .requiredOption('--from <time>', "inclusive, in the schedule's zone unless it has an offset")
    .requiredOption('--to <time>', 'inclusive; a date takes in that whole day')
    .option('--since-creation', 'leave out the ticks from before each schedule was created')
    .option('--dry-run', 'show what would run, and run nothing')
    .option('--force', 'also run the ticks of which it is unknown whether they succeeded')
    .option('--wait', 'follow the runs to their end (default: on a terminal)')
    .option('--no-wait', 'return once the runs are made')
    .action(async (names: string[], flags: BackfillFlags) => {
      const selection = selectionOf(names[0], flags);
      const which = names.length > 1 ? names : selection;
      const { from, to, sinceCreation, force, dryRun, wait = process.stderr.isTTY } = flags;
      await withLedger(flags, async (ledger) => {
        const ticks = await ledger.schedules.backfill(which, {
          from,
          to,
          sinceCreation,
          force,
          dryRun,
        });
        await report(ticks, flags);
        if (wait)
          await follow(
            ledger,
            ticks.flatMap(({ run }) => run ?? []),
          );
      });
    });
}

async function report(
  ticks: BackfillTick[],
  { json, dryRun, force }: BackfillFlags,
): Promise<void> {
  const count = (standing: BackfillTick['standing']): number =>
    ticks.filter((tick) => tick.standing === standing).length;
  if (count('unknown') > 0 && !force) {
    tell(
      'notice',
      `the ledger has no record of ${plural(count('unknown'), 'tick')}, which may have succeeded; running such ticks needs --force`,
    );
  }
  const undone = ticks.filter(({ standing }) => standing === 'missing' || standing === 'unknown');
  const early = undone.filter(({ beforeCreation }) => beforeCreation).length;
  if (early > 0) {
    tell(
      'notice',
      `this includes ${plural(early, 'tick')} from before a schedule was created; --since-creation leaves such ticks out`,
    );
  }
  if (json) {
    printJson(ticks);
    return;
  }
  const rows = undone.map(({ schedule, scheduledAt, standing, beforeCreation, run }) => [
    schedule,
    showUtc(scheduledAt),
    beforeCreation ? `${standing}, before creation` : standing,
    run ?? '',
  ]);
  if (rows.length > 0) printTable(['SCHEDULE', 'TICK', 'STANDING', 'RUN'], rows);
  const { standingsToRun } = await import('#engine');
  const running = ticks.filter(({ standing }) => standingsToRun(force).includes(standing)).length;
  print(
    `${plural(ticks.length, 'tick')}: ${count('succeeded')} succeeded, ${count('unfinished')} unfinished, ` +
      `${running} ${dryRun ? 'would be run' : 'to run'}`,
  );
}

/** The runs go on if this is interrupted. One that has been trimmed since it ended counts as done. */
async function follow(ledger: Ledger, ids: string[]): Promise<void> {
  let failed = 0;
  const draw = (done: number, waiting = ''): void => {
    const bar = '█'.repeat(Math.round((BAR_WIDTH * done) / ids.length)).padEnd(BAR_WIDTH, '░');
    if (process.stderr.isTTY)
      process.stderr.write(`\r${bar} ${done}/${ids.length}, ${failed} failed ${waiting}\u001b[K`);
  };
  for (const [done, id] of ids.entries()) {
    let run = await ledger.runs.get(id);
    for (; run && !run.finishedAt; run = await ledger.runs.get(id)) {
      draw(
        done,
        run.state === 'waiting'
          ? `(waiting${run.reason ? `: ${run.reason}` : ' for a worker'})`
          : '',
      );
      await sleep(POLL_MS);
    }
    if (run && run.state !== 'succeeded') failed++;
    draw(done + 1);
  }
  if (ids.length > 0 && process.stderr.isTTY) process.stderr.write('\n');
  if (failed > 0)
    throw new CronledgerError(
      'JobFailed',
      `${failed} of ${plural(ids.length, 'run')} did not succeed; see "cronledger runs"`,
    );
}
