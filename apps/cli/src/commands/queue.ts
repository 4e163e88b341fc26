import type { Command } from 'commander';
import { describeSpan, quote } from '#core';
import type { QueueStatus } from '#engine';
import { storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import {
  type PauseFlags,
  readCount,
  readGroupLimits,
  readRate,
  showLimits,
  showRate,
  withGroupLimitFlags,
  withPauseFlags,
} from '../limits.js';
import { type Cell, print, printJson, printTable } from '../output.js';

interface QueueFlags extends StoreFlags, PauseFlags {
  concurrency?: string;
  rateLimit?: string;
  groupConcurrency?: string;
  groupRateLimit?: string;
  groupOrdered?: string;
  groupWeight?: string;
}

const PAUSED: Cell = { text: 'paused', colour: 'yellow' };

export function queueCommand(): Command {
  const command = withPauseFlags(storeCommand('queue'))
    .description(
      'pause or resume a queue, or show or set its limits, which hold across all workers',
    )
    .argument('[name]', 'the queue', 'default')
    .option('--concurrency <count>', 'attempts at once, or "none"')
    .option('--rate-limit <rate>', 'such as 100/1m, or "none"');
  return withGroupLimitFlags(command, '--group-', '"none" removes it').action(changeQueue);
}

async function changeQueue(name: string, flags: QueueFlags): Promise<void> {
  const { groupConcurrency, groupRateLimit, groupOrdered: ordered, groupWeight: weight } = flags;
  const changes = {
    concurrency: readCount(flags.concurrency, '--concurrency'),
    rateLimit: readRate(flags.rateLimit, '--rate-limit'),
    perGroup: readGroupLimits(
      { concurrency: groupConcurrency, rateLimit: groupRateLimit, ordered, weight },
      '--group-',
    ),
  };
  const { limits, paused } = await withLedger(flags, async ({ queues }) => {
    await queues.limits(name, changes);
    return queues[flags.pause ? 'pause' : flags.resume ? 'resume' : 'get'](name);
  });

  const { noticesOfQueueLimits } = await import('#engine');
  const shown = { ...limits, perGroup: changes.perGroup };
  for (const notice of noticesOfQueueLimits(limits.partitions, shown)) tell('notice', notice);
  if (name === 'pause' || name === 'resume')
    tell('notice', `this is the queue named ${quote(name)}; to ${name} a queue, give --${name}`);

  if (flags.json) printJson({ name, ...limits, paused: paused || (flags.resume && false) });
  else
    printTable(
      ['QUEUE', 'STATE', 'CONCURRENCY', 'RATE LIMIT', 'EACH GROUP'],
      [
        [
          name,
          paused ? PAUSED : flags.resume ? 'resumed' : '',
          String(limits.concurrency ?? 'none'),
          showRate(limits.rateLimit),
          showLimits(limits.perGroup),
        ],
      ],
    );
}

export function queuesCommand(): Command {
  return storeCommand('queues')
    .description('list the queues, with their load, pauses and limits')
    .action(async (flags: StoreFlags) => {
      const queues = await withLedger(flags, (ledger) => ledger.queues.list());
      if (flags.json) printJson(queues);
      else if (queues.length === 0) print('no queues');
      else printTable(HEADINGS, queues.map(toRow));
    });
}

const HEADINGS = [
  ...['QUEUE', 'STATE', 'WAITING', 'HELD', 'OLDEST', 'RUNNING', 'LATER', 'WORKERS'],
  ...['GROUPS', 'PAUSED GROUPS', 'LIMITS', 'EACH GROUP'],
];

function toRow(queue: QueueStatus): Cell[] {
  const unlessZero = (count: number): string => (count > 0 ? String(count) : '');
  return [
    queue.name,
    queue.paused ? PAUSED : '',
    String(queue.waiting),
    unlessZero(queue.held),
    queue.ageMs > 0 ? describeSpan(queue.ageMs) : '',
    String(queue.running),
    String(queue.later),
    String(queue.workers),
    unlessZero(queue.groups),
    { text: unlessZero(queue.pausedGroups.count), colour: 'yellow' },
    showLimits(queue.limits),
    showLimits(queue.limits.perGroup),
  ];
}
