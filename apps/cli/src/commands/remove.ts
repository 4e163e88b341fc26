import type { Command } from 'commander';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

export function removeCommand(): Command {
  return storeCommand('remove')
    .description(
      'remove schedules or one-off jobs; an attempt under way goes on, and history stays',
    )
    .argument('<names...>', 'the schedules')
    .action(async (given: string[], flags: StoreFlags) => {
      const names = [...new Set(given)];
      await withLedger(flags, async (ledger) => {
        for (const name of names) {
          if (!(await ledger.schedules.get(name))) throw await ledger.schedules.notFound(name);
        }
        for (const name of names) await ledger.schedules.remove(name);
      });
      if (flags.json) printJson({ removed: names });
      else for (const name of names) print(`removed  ${name}`);
    });
}
