import type { Command } from 'commander';
import { describeProblem, InputError, invalid } from '#core';
import type { Applied, ApplyMode, Ledger } from '#engine';
import { readScheduleFiles, type ScheduleFiles } from '#formats';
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
  const read = await readScheduleFiles(paths, Date.now(), { partial: true });
  const { DEFAULT_OWNER } = await import('#engine');
  const { owner = DEFAULT_OWNER, prune, adopt, dryRun } = flags;
  if (owner === '') throw invalid('expected a name, got ""', ['--owner']);
  const applied = await withLedger(flags, (ledger) =>
    applyFiles(ledger, read, () => owner, { prune, adopt, dryRun }),
  );

  const { notices } = read;
  printNotices(notices);
  if (flags.json) {
    printJson({ ...applied, notices: notices.map(describeProblem) });
    return;
  }
  for (const change of CHANGES) for (const name of applied[change]) print(`${change}  ${name}`);
  print(countChanges(applied) + (dryRun ? ' (dry run: nothing was changed)' : ''));
}

export async function applyFiles(
  ledger: Ledger,
  { files, locate }: ScheduleFiles,
  ownerOf: (path: string) => string,
  mode: ApplyMode,
): Promise<Applied> {
  const sets = files.map(({ path, ...set }) => ({ owner: ownerOf(path), ...set }));
  try {
    return await ledger.schedules.applyChecked(sets, mode);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(error.problems.map(locate), error.code);
  }
}

export function countChanges(applied: Applied): string {
  return [...CHANGES, 'unchanged' as const]
    .map((kind) => `${applied[kind].length} ${kind}`)
    .join(', ');
}
