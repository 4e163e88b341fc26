import type { Command } from 'commander';
import type { WindowStatus } from '#engine';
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
        name === undefined ? ledger.windows.list() : ledger.windows.require(name),
      );
      const rows = [found].flat().map(toRow);
      if (flags.json) printJson(found);
      else if (rows.length === 0) print('no windows');
      else printTable(['WINDOW', 'STATE', 'REPLICAS', 'FROM', 'TO'], rows);
    });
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
