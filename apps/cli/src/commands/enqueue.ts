import type { Command } from 'commander';
import { addPair, between, storeCommand, type StoreFlags, tell } from '#runtime';
import { readJson } from '../json-flag.js';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';

interface EnqueueFlags extends StoreFlags {
  payload?: string;
  key?: string;
  delay?: string;
  at?: string;
  queue?: string;
  group?: string;
  priority?: number;
  label?: Record<string, string>;
}

export function enqueueCommand(): Command {
  return storeCommand('enqueue')
    .description("make one run of a job, and print the run's id")
    .argument('<job>', 'its name')
    .option('--payload <json>', 'the payload')
    .option('--key <key>', 'a repeat with this key within 24 hours makes no new run')
    .option('--delay <duration>', 'such as 10m')
    .option('--at <time>', 'such as 2027-03-01T09:00Z')
    .option('--queue <name>', 'the queue (default: "default")')
    .option('--group <name>', 'the group, such as a tenant, whose turn and limits it shares')
    .option(
      '--priority <number>',
      'runs without one go first, then 1, then 2',
      between(0, 2 ** 21 - 1),
    )
    .option('--label <name=value>', 'may be repeated', addPair)
    .action(async (job: string, flags: EnqueueFlags) => {
      const { key, delay, at, queue, group, priority, label: labels } = flags;
      const payload = readJson(flags.payload, '--payload', 'a payload');
      const run = await withLedger(flags, (ledger) =>
        ledger.enqueue(job, payload, { key, delay, at, queue, group, priority, labels }),
      );
      if (!run.created) tell('notice', 'this key has been used, so no new run was made');
      if (flags.json) printJson(run);
      else print(run.id);
    });
}
