import type { Command } from 'commander';
import { plural } from '#core';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';
import { withBulkProgress } from '../progress.js';
import { checkChoice, type FilterFlags, queryOf, withBulkFlags } from '../run-filters.js';

interface CancelFlags extends StoreFlags, FilterFlags {
  dryRun?: boolean;
}

export function cancelCommand(): Command {
  return withBulkFlags(storeCommand('cancel'))
    .description('cancel a run, or every unfinished run that matches, and stop their attempts')
    .action((id: string | undefined, flags: CancelFlags) => {
      checkChoice(id, flags);
      return id === undefined ? cancelAll(flags) : cancelOne(id, flags);
    });
}

async function cancelOne(id: string, flags: CancelFlags): Promise<void> {
  await withLedger(flags, (ledger) => ledger.runs.cancel(id));
  if (flags.json) printJson({ id, state: 'cancelled' });
  else print(`cancelled  ${id}`);
}

async function cancelAll(flags: CancelFlags): Promise<void> {
  const { dryRun, json } = flags;
  const report = await withLedger(flags, (ledger) =>
    withBulkProgress((onProgress) => ledger.runs.cancelAll(queryOf(flags), { dryRun, onProgress })),
  );
  if (json) printJson(report);
  else print(`${plural(report.cancelled, 'run')} ${dryRun ? 'would be cancelled' : 'cancelled'}`);
}
