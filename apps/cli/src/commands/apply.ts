import type { Command } from 'commander';
import { describeProblem, invalid } from '#core';
import type { Applied } from '#engine';
import { readScheduleFiles } from '#formats';
import { storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson, printNotices } from '../output.js';

interface ApplyFlags extends StoreFlags {
  owner?: string;
  prune?: boolean;
  adopt?: boolean;
  dryRun?: boolean;
}

const CHANGES = ['created', 'updated', 'removed'] as const;

export function applyCommand(): Command {
  return storeCommand('apply')
    .description('make the stored schedules match the files')
    .argument('<files...>', 'schedule files')
    .option('--owner <name>', 'who holds these schedules (default: "default")')
    .option('--prune', "remove this owner's schedules that the files do not name")
    .option('--adopt', 'take over schedules that another owner holds')
    .option('--dry-run', 'show what would change, and change nothing')
    .action(apply);
}

async function apply(paths: string[], flags: ApplyFlags): Promise<void> {
  const { files, notices } = await readScheduleFiles(paths, Date.now());
  const { DEFAULT_OWNER } = await import('#engine');
  const { owner = DEFAULT_OWNER, prune, adopt, dryRun } = flags;
  if (owner === '') throw invalid('expected a name, got ""', ['--owner']);
  const sets = files.map(({ schedules }) => ({ owner, schedules }));
  const applied = await withLedger(flags, (ledger) =>
    ledger.schedules.applyChecked(sets, { prune, adopt, dryRun }),
  );

  printNotices(notices);
  if (flags.json) {
    printJson({ ...applied, notices: notices.map(describeProblem) });
    return;
  }
  for (const change of CHANGES) for (const name of applied[change]) print(`${change}  ${name}`);
  print(countChanges(applied) + (dryRun ? ' (dry run: nothing was changed)' : ''));
}

export function countChanges(applied: Applied): string {
  return [...CHANGES, 'unchanged' as const]
    .map((kind) => `${applied[kind].length} ${kind}`)
    .join(', ');
}
