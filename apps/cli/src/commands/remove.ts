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
      const names = [...new Set(given)];
      await withLedger(flags, async (ledger) => {
        const windows = (await ledger.windows.list()).map(({ name }) => `window:${name}`);
        for (const name of names) {
          if (!windows.includes(name)) await ledger.schedules.require(name);
        }
        for (const name of names.filter((one) => !windows.includes(one)))
          await ledger.schedules.remove(name);
        for (const id of names.filter((one) => windows.includes(one)))
          await ledger.windows.remove(id.replace('window:', ''));
      });
      if (flags.json) printJson({ removed: names });
      else for (const name of names) print(`removed  ${name}`);
    });
}
