// What the commands for queues and for groups share.
import { type Command, Option } from 'commander';
import { invalid, quote, SECOND } from '#core';
import type { GroupLimitChanges, GroupLimits, QueueLimits } from '#engine';

export interface PauseFlags {
  pause?: true;
  resume?: true;
}

export function withPauseFlags(command: Command): Command {
  return command
    .addOption(
      new Option('--pause', 'start none of its runs; attempts under way go on').conflicts('resume'),
    )
    .option('--resume', "end a pause, and any handler's hold");
}

/** Adds an option for each limit of a group. `none` says what that value does. */
export function withGroupLimitFlags(command: Command, prefix: string, none: string): Command {
  return command
    .option(`${prefix}concurrency <count>`, `a group's attempts at once; ${none}`)
    .option(`${prefix}rate-limit <rate>`, `a group's starts, such as 10/1s; ${none}`)
    .option(`${prefix}ordered <yes|no>`, `whether a group's runs go one at a time; ${none}`)
    .option(`${prefix}weight <count>`, `how many runs a group starts in its turn; ${none}`);
}

/** Nothing if none of the options was given. */
export function readGroupLimits(
  given: Partial<Record<keyof GroupLimits, string>>,
  prefix: string,
): GroupLimitChanges | undefined {
  const changes = {
    concurrency: readCount(given.concurrency, `${prefix}concurrency`),
    rateLimit: readRate(given.rateLimit, `${prefix}rate-limit`),
    ordered: readYesOrNo(given.ordered, `${prefix}ordered`),
    weight: readCount(given.weight, `${prefix}weight`),
  };
  return Object.values(changes).some((change) => change !== undefined) ? changes : undefined;
}

export function readCount(text: string | undefined, flag: string): number | null | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  if (text === 'none') return null;
  throw invalid(`expected a number or "none", got ${quote(text)}`, [flag]);
}

export function readRate(text: string | undefined, flag: string): GroupLimitChanges['rateLimit'] {
  if (text === undefined) return undefined;
  const [, max, period = ''] = /^(\d+)\/(.+)$/.exec(text) ?? [];
  if (max !== undefined) return { max: Number(max), duration: period.replace(/^(?=[a-z])/i, '1') };
  if (text === 'none') return null;
  throw invalid(`expected a rate such as 100/1m, or "none", got ${quote(text)}`, [flag]);
}

function readYesOrNo(text: string | undefined, flag: string): boolean | null | undefined {
  if (text === undefined) return undefined;
  if (/^(yes|true|no|false)$/.test(text)) return /^(yes|true)$/.test(text);
  if (text === 'none') return null;
  throw invalid(`expected "yes", "no" or "none", got ${quote(text)}`, [flag]);
}

export function showRate(rate: QueueLimits['rateLimit']): string {
  return rate ? `${rate.max}/${rate.duration / SECOND}s` : 'none';
}

/** Those that are set, as in `2 at once, 10/1s, ordered`. */
export function showLimits(limits: Partial<GroupLimits> = {}): string {
  const { concurrency, rateLimit, ordered, weight = 1 } = limits;
  return [
    concurrency && `${concurrency} at once`,
    rateLimit && showRate(rateLimit),
    ordered && 'ordered',
    weight > 1 && `weight ${weight}`,
  ]
    .filter(Boolean)
    .join(', ');
}
