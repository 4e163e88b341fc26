import type { Command } from 'commander';
import { CronledgerError } from '#core';
import type { Explanation, Ledger } from '#engine';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson, printTable } from '../output.js';
import { showUtc } from '../times.js';

export function explainCommand(): Command {
  return storeCommand('explain')
    .description('say why a schedule did or did not run at a time')
    .argument('<schedule>', "its name, or a run's id")
    .argument(
      '[time...]',
      "such as 2027-03-01 09:00, or 09:00, in the schedule's zone (default: its latest tick)",
    )
    .action(async (name: string, time: string[], flags: StoreFlags) => {
      const explanation = await withLedger(flags, (ledger) =>
        explain(ledger, name, time.join(' ') || undefined),
      );
      if (flags.json) {
        printJson(explanation);
        return;
      }
      const { schedule, local, run, sentences } = explanation;
      const group = run?.group ? ` in the group ${run.group}` : '';
      print(`${schedule ?? run?.job ?? name}${group}, ${local}${run ? ` (${run.id})` : ''}`);
      for (const sentence of sentences) print(`  ${sentence}`);
    });
}

async function explain(
  ledger: Ledger,
  name: string,
  time: string | undefined,
): Promise<Explanation> {
  try {
    return await ledger.schedules.explain(name, time);
  } catch (error) {
    const unknown =
      error instanceof CronledgerError && error.code === 'NotFound' && time === undefined;
    if (unknown && (await ledger.runs.get(name))) return ledger.runs.explain(name);
    throw error;
  }
}

export function editsCommand(): Command {
  return storeCommand('edits')
    .description('list what was done to a schedule, and by whom')
    .argument('<schedule>', 'its name')
    .action(async (name: string, flags: StoreFlags) => {
      const edits = await withLedger(flags, (ledger) => ledger.schedules.edits(name));
      if (flags.json) printJson(edits);
      else
        printTable(
          ['WHEN', 'BY', 'WHAT'],
          edits.map(({ at, by, summary }) => [showUtc(at), by ?? '', summary]),
        );
    });
}
