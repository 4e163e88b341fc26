import { Command, Option } from 'commander';
import { dialectNotice, invalid, parseWhen, Rule, toIso, type When } from '#core';
import { between, tell } from '#runtime';
import { printJson } from '../output.js';
import { previewOf, printPreview } from '../ticks.js';
import { readFrom } from '../times.js';

interface NextFlags extends Pick<When, 'dst' | 'dayMatch'> {
  tz?: string;
  from?: string;
  count: number;
  name: string;
  json?: boolean;
}

export function nextCommand(): Command {
  return withTickFlags(new Command('next'))
    .description('show the coming ticks of a cron expression; needs no Redis')
    .argument('<expression>', 'in quotes, such as "30 2 * * *" or "@every 90s"')
    .option('--tz <zone>', 'an IANA time zone (default: "UTC")')
    .addOption(new Option('--dst <policy>', 'at clock changes').choices(['once', 'wall-clock']))
    .addOption(new Option('--day-match <rule>', 'of date and weekday').choices(['any', 'all']))
    .option('--name <name>', "the schedule's name, which fixes H", '')
    .allowExcessArguments()
    .action(next);
}

export function withTickFlags(command: Command): Command {
  return command
    .option('--from <time>', 'start after this, such as 2027-03-01T09:00Z (default: now)')
    .option('--count <count>', 'how many ticks', between(1, 100_000), 5)
    .option('--json', 'print JSON');
}

function next(cron: string, flags: NextFlags, { args }: Command): void {
  if (args.length > 1) throw invalid('put the expression in quotes, as in: next "*/5 * * * *"');
  const { tz, dst, dayMatch, count, name } = flags;
  const when = parseWhen({ cron, timeZone: tz, dst, dayMatch });
  const { zone } = new Rule(when, { name, since: 0 });
  const upcoming = previewOf(name, when, readFrom(flags.from, zone.name), count);

  const notice = dialectNotice(cron, dayMatch, name);
  if (notice) tell('notice', notice);
  if (upcoming.ticks.length === 0)
    tell('notice', 'this expression never matches, so it yields no ticks');
  if (flags.json) printJson(upcoming.ticks.map(toIso));
  else printPreview(upcoming);
}
