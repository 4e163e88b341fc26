import type { Command } from 'commander';
import { invalid, SILENT } from '#core';
import type { Ledger, Selection } from '#engine';
import { addPair, between, type StoreFlags, tell, withRedis } from '#runtime';

/** Opens the ledger for one command. */
export async function withLedger<T>(
  flags: StoreFlags,
  use: (ledger: Ledger) => Promise<T>,
): Promise<T> {
  const { connect } = await import('#engine');
  return withRedis(flags, 'visit', async (redis) => {
    let connecting = true;
    const ledger = await connect({
      redis,
      prefix: flags.prefix,
      partitions: flags.partitions,
      // Once connected, whatever goes wrong comes back as the command's one error.
      logger: { ...SILENT, warn: (_fields, message) => connecting && tell('warning', message) },
    });
    connecting = false;
    try {
      return await use(ledger);
    } finally {
      await ledger.close();
    }
  });
}

export interface ListFlags extends StoreFlags {
  limit: number;
  label?: Record<string, string>;
}

export function withListFlags(command: Command, limit: number): Command {
  return command
    .option('--limit <count>', 'the most to show', between(1, 999_999), limit)
    .option('--label <name=value>', 'only those with this label; may be repeated', addPair);
}

export interface SelectionFlags extends StoreFlags {
  label?: Record<string, string>;
  all?: boolean;
}

export function withSelection(command: Command, several = false): Command {
  return command
    .argument(several ? '[schedules...]' : '[schedule]', several ? 'their names' : 'its name')
    .option('--label <name=value>', 'or all schedules with this label; may be repeated', addPair)
    .option('--all', 'or all schedules');
}

export function selectionOf(name: string | undefined, { label, all }: SelectionFlags): Selection {
  if ([name, label, all].filter((given) => given !== undefined).length === 1)
    return name ?? { labels: label ?? {} };
  throw invalid('name one schedule, or choose them with --label or --all');
}
