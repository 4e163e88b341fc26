import type { Command } from 'commander';
import { CronledgerError, quote, suggest } from '#core';
import type { Ledger } from '#engine';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

export function removeCommand(): Command {
  return storeCommand('remove')
    .description('remove schedules; a run that has started goes on, and history stays')
    .argument('<names...>', 'the schedules')
    .action(async (given: string[], flags: StoreFlags) => {
      const names = [...new Set(given)];
      await withLedger(flags, async (ledger) => {
        for (const name of names) await requireSchedule(ledger, name);
        for (const name of names) await ledger.schedules.remove(name);
      });
      if (flags.json) printJson({ removed: names });
      else for (const name of names) print(`removed  ${name}`);
    });
}

async function requireSchedule(ledger: Ledger, name: string): Promise<void> {
  if (await ledger.schedules.get(name)) return;
  const known = (await ledger.schedules.list({ limit: 1000 })).map((schedule) => schedule.name);
  const fix = suggest(name, known, '"cronledger schedules" lists them');
  throw new CronledgerError('NotFound', `no schedule is named ${quote(name)}; ${fix}`);
}
