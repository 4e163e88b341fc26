import type { Command } from 'commander';
import { invalid, plural } from '#core';
import type { Ledger } from '#engine';
import { storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';
import { withBulkProgress } from '../progress.js';
import { checkChoice, type FilterFlags, queryOf, withBulkFlags } from '../run-filters.js';

interface RetryFlags extends StoreFlags, FilterFlags {
  force?: boolean;
  fromScratch?: boolean;
  downstream?: boolean;
  dryRun?: boolean;
}

export function retryCommand(): Command {
  return withBulkFlags(storeCommand('retry'), 'only runs in this state (default: "failed")')
    .description("do a run's work again as a new run, or that of every run that matches")
    .option('--force', 'even if the work has succeeded or is unfinished')
    .option('--from-scratch', 'call its stored steps again, and make its children again')
    .option('--downstream', 'also run, in order, the ticks that were skipped because of that run')
    .action((id: string | undefined, flags: RetryFlags) => {
      checkChoice(id, flags);
      if (flags.downstream && id === undefined) throw invalid('--downstream needs the id of a run');
      return withLedger(flags, (ledger) => {
        if (id !== undefined) return retryOne(ledger, id, flags);
        return flags.json ? reportAsJson(ledger, flags) : reportAsText(ledger, flags);
      });
    });
}

async function retryOne(
  ledger: Ledger,
  id: string,
  { force, fromScratch, downstream, json }: RetryFlags,
): Promise<void> {
  const run = await ledger.runs.retry(id, { force, fromScratch, downstream });
  if (json) printJson(run);
  else print(run.id);
  for (const one of json ? [] : (run.downstream ?? [])) print(`${one.id}  retries ${one.retryOf}`);
}

async function reportAsJson(ledger: Ledger, flags: RetryFlags): Promise<void> {
  const { force, fromScratch, dryRun } = flags;
  const report = await withBulkProgress((onProgress) =>
    ledger.runs.retryAll(queryOf(flags), { force, fromScratch, dryRun, onProgress }),
  );
  for (const { message } of report.refused) tell('notice', message);
  printJson(report);
}

/** Prints each step as it is done, so that an interrupted command has said what it did. */
async function reportAsText(ledger: Ledger, flags: RetryFlags): Promise<void> {
  const { force, fromScratch, dryRun } = flags;
  let retried = 0;
  let refused = 0;
  await withBulkProgress(async (onProgress, makeRoom) => {
    const options = { force, fromScratch, dryRun, onProgress };
    for await (const step of ledger.runs.retryInSteps(queryOf(flags), options)) {
      makeRoom();
      for (const { message } of step.refused) tell('notice', message);
      for (const { id, retryOf } of step.retried)
        print(id === null ? `would retry ${retryOf}` : `${id}  retries ${retryOf}`);
      retried += step.retried.length;
      refused += step.refused.length;
    }
  });
  print(
    `${plural(retried, 'run')} ${dryRun ? 'would be retried' : 'retried'}, ${refused} left alone`,
  );
}
