import type { Command } from 'commander';
import { CronledgerError, quote, suggest } from '#core';
import type { Ledger, WindowStatus } from '#engine';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { type Cell, print, printJson, printTable } from '../output.js';
import { showUtc } from '../times.js';

export function windowCommand(): Command {
  return storeCommand('window')
    .description('show whether a window, or a group of them, is open; with no name, list them all')
    .argument('[name]', 'a window or a group')
    .action(async (name: string | undefined, flags: StoreFlags) => {
      const found = await withLedger<WindowStatus | WindowStatus[]>(flags, (ledger) =>
        name === undefined ? ledger.windows.list() : find(ledger, name),
      );
      const rows = [found].flat().map(toRow);
      if (flags.json) printJson(found);
      else if (rows.length === 0) print('no windows');
      else printTable(['WINDOW', 'STATE', 'REPLICAS', 'FROM', 'TO'], rows);
    });
}

async function find(ledger: Ledger, name: string): Promise<WindowStatus> {
  const status = await ledger.windows.get(name);
  if (status) return status;
  const known = (await ledger.windows.list()).map((window) => window.name);
  throw new CronledgerError(
    'NotFound',
    `no window or group is named ${quote(name)}; ${suggest(name, known, '"cronledger window" lists them')}`,
  );
}

function toRow({ name, active, desiredReplicas, next: [span] }: WindowStatus): Cell[] {
  const state: Cell = active ? { text: 'open', colour: 'green' } : 'shut';
  return [
    name,
    state,
    String(desiredReplicas),
    showUtc(span?.start ?? null),
    showUtc(span?.end ?? null),
  ];
}
