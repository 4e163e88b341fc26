import type { Command } from 'commander';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

export function removeCommand(): Command {
  return storeCommand('remove')
    .description(
      'remove schedules or one-off jobs; an attempt under way goes on, and history stays',
    )
    .argument('<names...>', 'their names; window:NAME for a window')
    .action(async (given: string[], flags: StoreFlags) => {
      const names = await withLedger(flags, (ledger) => ledger.removeByName(given));
      if (flags.json) printJson({ removed: names });
      else for (const name of names) print(`removed  ${name}`);
    });
}
