import type { Command } from 'commander';
import { storeCommand } from '#runtime';
import type { ImportFlags } from '../bullmq/flags.js';

export function importBullMqCommand(): Command {
  return storeCommand('import-bullmq')
    .description("print a BullMQ queue's schedulers as a schedule file, or move its jobs here")
    .argument('<queue>', 'its name in BullMQ')
    .option('--from <url>', "the Redis server that has it (default: the ledger's)")
    .option('--from-prefix <prefix>', 'its "prefix" option', 'bull')
    .option('--queue <name>', 'its name here (default: the same)')
    .option('--job <name>', "each job's name here, with {name} for its name there", '{name}')
    .option('--tz <zone>', "the zone of BullMQ's hosts, for patterns that name none")
    .option('--strict', 'take notices for errors, and then move nothing')
    .option('--move', 'move its waiting and delayed jobs here, as runs')
    .option('--dry-run', 'with --move, only count the jobs')
    .action(async (queue: string, flags: ImportFlags) => {
      const { importBullMq } = await import('../bullmq/import.js');
      await importBullMq(queue, flags);
    });
}
