import type { Command } from 'commander';
import { storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import { printJson, printTable } from '../output.js';
import { showUtc } from '../times.js';

export function graphCommand(): Command {
  return storeCommand('graph')
    .description('list a schedule and those that "after" links it with, each with its latest run')
    .argument('<schedule>', 'its name')
    .action(async (name: string, flags: StoreFlags) => {
      const graph = await withLedger(flags, (ledger) => ledger.schedules.graph(name));
      const rows = graph.schedules.map(({ name: own, upstreams, latest }) => [
        own,
        upstreams.join(', '),
        showUtc(latest?.scheduledAt ?? null),
        latest?.state ?? '',
        latest?.reason ?? '',
      ]);
      if (graph.partial) tell('notice', `only the nearest ${rows.length} schedules are listed`);
      if (flags.json) printJson(graph);
      else printTable(['NAME', 'AFTER', 'LATEST RUN', 'STATE', 'REASON'], rows);
    });
}
