import type { Command } from 'commander';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

export function cancelCommand(): Command {
  return storeCommand('cancel')
    .description('cancel a run, and stop its attempts wherever they are')
    .argument('<run>', 'its id')
    .action(async (id: string, flags: StoreFlags) => {
      await withLedger(flags, (ledger) => ledger.runs.cancel(id));
      if (flags.json) printJson({ id, state: 'cancelled' });
      else print(`cancelled  ${id}`);
    });
}
