import { type Command, Option } from 'commander';
import { invalid, plural, RUN_STATES, type RunState } from '#core';
import { addPair, storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

interface RetryFlags extends StoreFlags {
  state?: RunState;
  label?: Record<string, string>;
  schedule?: string;
  force?: boolean;
}

export function retryCommand(): Command {
  return storeCommand('retry')
    .description("do a run's work again as a new run, or that of every run that matches")
    .argument('[run]', 'its id')
    .addOption(
      new Option('--state <state>', 'all runs in this state (default: "failed")').choices(
        RUN_STATES,
      ),
    )
    .option('--label <name=value>', 'all runs with this label; may be repeated', addPair)
    .option('--schedule <name>', 'all runs of this schedule')
    .option('--force', 'even if the work has succeeded or is unfinished')
    .action(retry);
}

async function retry(id: string | undefined, flags: RetryFlags): Promise<void> {
  const { state, label: labels, schedule, force } = flags;
  if ((id === undefined) === ((state ?? labels ?? schedule) === undefined)) {
    throw invalid('name one run, or choose runs with --state, --label or --schedule');
  }
  if (id !== undefined) {
    const run = await withLedger(flags, (ledger) => ledger.runs.retry(id, { force }));
    if (flags.json) printJson(run);
    else print(run.id);
    return;
  }

  const query = { state, labels, schedule };
  const report = await withLedger(flags, (ledger) => ledger.runs.retryAll(query, { force }));
  for (const { message } of report.refused) tell('notice', message);
  if (flags.json) {
    printJson(report);
    return;
  }
  for (const run of report.retried) print(`${run.id}  retries ${run.retryOf}`);
  print(`${plural(report.retried.length, 'run')} retried, ${report.refused.length} left alone`);
}
