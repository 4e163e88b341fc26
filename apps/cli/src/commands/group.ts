import { type Command, Option } from 'commander';
import type { GroupLimits, GroupStatus } from '#engine';
import { between, storeCommand, type StoreFlags, tell } from '#runtime';
import { type ListFlags, withLedger } from '../ledger.js';
import {
  type PauseFlags,
  readGroupLimits,
  showLimits,
  withGroupLimitFlags,
  withPauseFlags,
} from '../limits.js';
import { printList } from '../list.js';
import { type Cell, print, printJson, printTable } from '../output.js';
import { showUtc } from '../times.js';

type GroupFlags = StoreFlags &
  PauseFlags &
  Partial<Record<keyof GroupLimits, string>> & { reset?: true };

const HEADINGS = ['GROUP', 'WAITING', 'RUNNING', 'SCHEDULED', 'HELD BY', 'LIMITS', 'ITS OWN'];

export function groupsCommand(): Command {
  return storeCommand('groups')
    .description("list a queue's groups, largest backlog first")
    .argument('[queue]', 'the queue', 'default')
    .option('--paused', 'only those that are paused')
    .option('--limit <count>', 'the most to show', between(1, 999_999), 100)
    .action((queue: string, { paused, ...flags }: ListFlags & { paused?: true }) =>
      printList(flags, {
        name: paused ? 'paused groups' : 'groups',
        headings: HEADINGS,
        toRow,
        read: (ledger, { limit }) => ledger.groups.scan(queue, { limit, paused }),
      }),
    );
}

export function groupCommand(): Command {
  const command = withPauseFlags(storeCommand('group'))
    .description('show, pause or resume one group, or give it limits of its own')
    .argument('<queue>', 'the queue, such as "default"')
    .argument('<name>', 'the group');
  const reset = new Option('--reset', "restore all the queue's limits for it");
  return withGroupLimitFlags(command, '--', '"none" restores the queue\'s')
    .addOption(reset.conflicts(['concurrency', 'rateLimit', 'ordered', 'weight']))
    .action(changeGroup);
}

async function changeGroup(queue: string, name: string, flags: GroupFlags): Promise<void> {
  const changes = flags.reset ? null : readGroupLimits(flags, '--');
  const group = await withLedger(flags, async ({ groups }) => {
    if (changes !== undefined) {
      const { partitions } = await groups.limits(queue, name, changes);
      const { noticesOfGroupLimits } = await import('#engine');
      for (const notice of noticesOfGroupLimits(partitions, changes)) tell('notice', notice);
    }
    return groups[flags.pause ? 'pause' : flags.resume ? 'resume' : 'get'](queue, name);
  });
  if (flags.json) printJson(group);
  else if (group) printTable(HEADINGS, [toRow(group)]);
  else print(`${name} has no unfinished runs, and no settings of its own`);
}

function toRow(group: GroupStatus): Cell[] {
  const { name, waiting, running, scheduled, reason, limitedUntil, limits, ownLimits } = group;
  return [
    name,
    ...[waiting, running, scheduled].map(String),
    {
      text: (reason ?? '') + (limitedUntil ? ` until ${showUtc(limitedUntil)}` : ''),
      colour: 'yellow',
    },
    showLimits(limits),
    ownLimits.join(', '),
  ];
}
