import { type Command, Option } from 'commander';
import { invalid, RUN_STATES } from '#core';
import type { RunQuery } from '#engine';
import { addPair } from '#runtime';

export type FilterFlags = Omit<RunQuery, 'labels' | 'limit' | 'after'> & {
  label?: RunQuery['labels'];
};

/** The filters that `runs`, `retry` and `cancel` share. */
export function withFilters(command: Command, stateHelp = 'only runs in this state'): Command {
  return command
    .addOption(new Option('--state <state>', stateHelp).choices(RUN_STATES))
    .option('--job <name>', "only this job's runs")
    .option('--queue <name>', "only this queue's runs")
    .option('--group <name>', "only this group's runs")
    .option('--parent <run>', "only this run's children")
    .option('--error <text>', 'only runs whose latest attempt has this text in its error')
    .option(
      '--since <time>',
      'only runs that finished, or are unfinished and due, from then on; in UTC unless it has an offset',
    )
    .option('--until <time>', 'the same, up to then; a date takes in that whole day');
}

/** For a command that acts on one run, or on all that match. */
export function withBulkFlags(command: Command, stateHelp?: string): Command {
  return withFilters(command.argument('[run]', 'its id; or choose runs with filters'), stateHelp)
    .option('--label <name=value>', 'only runs with this label; may be repeated', addPair)
    .option('--schedule <name>', "only this schedule's runs")
    .option('--dry-run', 'say what the filters would act on, and change nothing');
}

export function queryOf(flags: FilterFlags): RunQuery {
  const { schedule, job, queue, group, parent, state, label: labels, error, since, until } = flags;
  return { schedule, job, queue, group, parent, state, labels, error, since, until };
}

export function hasFilter(flags: FilterFlags): boolean {
  return Object.values(queryOf(flags)).some((value) => value !== undefined);
}

export function checkChoice(
  id: string | undefined,
  flags: FilterFlags & { dryRun?: boolean },
): void {
  if ((id !== undefined) === hasFilter(flags))
    throw invalid('name one run, or choose runs with filters such as --state, --job or --group');
  if (id !== undefined && flags.dryRun)
    throw invalid('--dry-run goes with filters, not with one run');
}
