import type { Command } from 'commander';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

export function triggerCommand(): Command {
  return storeCommand('trigger')
    .description("make an extra run of a schedule now, and print the run's id")
    .argument('<schedule>', 'its name')
    .action(async (name: string, flags: StoreFlags) => {
      const run = await withLedger(flags, (ledger) => ledger.schedules.trigger(name));
      if (flags.json) printJson(run);
      else print(run.id);
    });
}
