import type { Command } from 'commander';
import { invalid, quote, SECOND } from '#core';
import type { QueueLimitChanges } from '#engine';
import { storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import { printJson, printTable } from '../output.js';

interface QueueFlags extends StoreFlags {
  concurrency?: string;
  rateLimit?: string;
}

export function queueCommand(): Command {
  return storeCommand('queue')
    .description("show or set a queue's limits, which hold across all workers")
    .argument('[name]', 'the queue', 'default')
    .option('--concurrency <count>', 'attempts at once, or "none"')
    .option('--rate-limit <rate>', 'such as 100/1m, or "none"')
    .action(async (name: string, flags: QueueFlags) => {
      const changes = {
        concurrency: readCount(flags.concurrency),
        rateLimit: readRate(flags.rateLimit),
      };
      const limits = await withLedger(flags, (ledger) => ledger.queues.limits(name, changes));
      const { concurrency, rateLimit, partitions } = limits;
      if (partitions > 1)
        tell('notice', `these limits hold in each of the ${partitions} partitions`);
      const rate = rateLimit ? `${rateLimit.max}/${rateLimit.duration / SECOND}s` : 'none';
      if (flags.json) printJson({ name, ...limits });
      else
        printTable(
          ['QUEUE', 'CONCURRENCY', 'RATE LIMIT'],
          [[name, String(concurrency ?? 'none'), rate]],
        );
    });
}

function readCount(text: string | undefined): QueueLimitChanges['concurrency'] {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  if (text === 'none') return null;
  throw invalid(`expected a number or "none", got ${quote(text)}`, ['--concurrency']);
}

function readRate(text: string | undefined): QueueLimitChanges['rateLimit'] {
  if (text === undefined) return undefined;
  const [, max, period = ''] = /^(\d+)\/(.+)$/.exec(text) ?? [];
  if (max !== undefined) return { max: Number(max), duration: period.replace(/^(?=[a-z])/i, '1') };
  if (text === 'none') return null;
  throw invalid(`expected a rate such as 100/1m, or "none", got ${quote(text)}`, ['--rate-limit']);
}
