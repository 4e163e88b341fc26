import type { Command } from 'commander';
import { describeProblem, invalid, plural } from '#core';
import type { Applied, Forecast } from '#engine';
import { storeCommand, type StoreFlags, tell } from '#runtime';
import { applyFiles, CHANGES, countChanges } from '../applying.js';
import {
  type FileFlags,
  readFiles,
  readOptions,
  startAtOf,
  withFiles,
  withStartAt,
} from '../files.js';
import { withLedger } from '../ledger.js';
import { print, printJson } from '../output.js';
import { showUtc } from '../times.js';

interface ApplyFlags extends StoreFlags, FileFlags {
  owner?: string;
  prune?: boolean;
  adopt?: boolean;
  dryRun?: boolean;
}

const TIMES_SHOWN = 3;

export function applyCommand(): Command {
  return withApplyFlags('apply')
    .description('make the stored schedules match the files')
    .option('--dry-run', 'the same as plan')
    .action(apply);
}

export function planCommand(): Command {
  return withApplyFlags('plan')
    .description('show what apply would change, and what that does to the next 24 hours')
    .action((paths: string[], flags: ApplyFlags) => apply(paths, { ...flags, dryRun: true }));
}

function withApplyFlags(name: string): Command {
  return withStartAt(withFiles(storeCommand(name)))
    .option('--owner <name>', 'who holds these schedules (default: "default")')
    .option('--prune', "remove this owner's schedules that the files do not name")
    .option('--adopt', 'take over schedules that another owner holds');
}

async function apply(paths: string[], flags: ApplyFlags): Promise<void> {
  const startAt = startAtOf(flags);
  const read = await readFiles(paths, Date.now(), { ...readOptions(flags), partial: true });
  const { DEFAULT_OWNER } = await import('#engine');
  const { owner = DEFAULT_OWNER, prune, adopt, dryRun } = flags;
  if (owner === '') throw invalid('expected a name, got ""', ['--owner']);
  const applied = await withLedger(flags, (ledger) =>
    applyFiles(ledger, read, () => owner, { prune, adopt, dryRun, startAt }),
  );
  const notices = read.notices.map(describeProblem).concat(applied.notices ?? []);
  for (const notice of notices) tell('notice', notice);
  if (flags.json) {
    printJson({ ...applied, notices });
    return;
  }
  printChanges(applied);
  print(countChanges(applied) + (dryRun ? ' (dry run: nothing was changed)' : ''));
}

function printChanges(applied: Applied): void {
  const forecasts = new Map(applied.forecast?.map((one) => [one.schedule, one]));
  for (const change of CHANGES) {
    for (const name of applied[change]) {
      const forecast = forecasts.get(name);
      print(
        `${change}  ${name}${forecast?.fields.length ? `  (${forecast.fields.join(', ')})` : ''}`,
      );
      if (forecast) printForecast(forecast);
    }
  }
}

function printForecast({ upstreams, appear, move, vanish, until, partial }: Forecast): void {
  if (upstreams.length > 0) print(`  each tick would wait for ${upstreams.join(', ')}`);
  const lists = {
    appear: appear.map(showUtc),
    move: move.map(({ from, to }) => `${showUtc(from)} to ${showUtc(to)}`),
    vanish: vanish.map(showUtc),
  };
  const span = partial ? `up to ${showUtc(until)}, with more after it` : 'in the next 24 hours';
  for (const [verb, times] of Object.entries(lists)) {
    const shown = [...times.slice(0, TIMES_SHOWN), ...(times.length > TIMES_SHOWN ? ['…'] : [])];
    if (times.length > 0)
      print(`  ${plural(times.length, 'run')} would ${verb} ${span}: ${shown.join(', ')}`);
  }
}
