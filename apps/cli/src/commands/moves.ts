import type { Command } from 'commander';
import type { Ledger, Moved, Selection } from '#engine';
import { storeCommand, tell } from '#runtime';
import { selectionOf, type SelectionFlags, withLedger, withSelection } from '../ledger.js';
import { print, printJson } from '../output.js';
import { showUtc } from '../times.js';

interface MoveFlags extends SelectionFlags {
  note?: string;
  until?: string;
  for?: string;
  tick?: string;
  to?: string;
  by?: string;
}

const TICK = "the tick, in the schedule's zone unless it has an offset (default: the next)";

function moveCommand(
  name: string,
  move: (ledger: Ledger, which: Selection, flags: MoveFlags) => Promise<Moved[]>,
  describe: (moved: Moved) => string,
): Command {
  return withSelection(storeCommand(name)).action(
    async (schedule: string | undefined, flags: MoveFlags) => {
      const which = selectionOf(schedule, flags);
      const moves = await withLedger(flags, (ledger) => move(ledger, which, flags));
      if (moves.length === 0) tell('notice', `there was nothing to ${name}`);
      if (flags.json) printJson(moves);
      else for (const moved of moves) print(describe(moved));
    },
  );
}

export function pauseCommand(): Command {
  return moveCommand(
    'pause',
    ({ schedules }, which, flags) =>
      schedules.pause(which, { note: flags.note, until: flags.until, for: flags.for }),
    ({ schedule, until }) => `paused  ${schedule}${until ? `  until ${showUtc(until)}` : ''}`,
  )
    .description('skip ticks until resumed; a pause outlasts reloads and restarts')
    .option('--note <text>', 'why')
    .option('--until <time>', "when it ends, in the schedule's zone unless it has an offset")
    .option('--for <duration>', 'or for how long, such as 2h');
}

export function resumeCommand(): Command {
  return moveCommand(
    'resume',
    ({ schedules }, which) => schedules.resume(which),
    ({ schedule }) => `resumed  ${schedule}`,
  ).description('end a pause; nothing from the past fires');
}

export function skipCommand(): Command {
  return moveCommand(
    'skip',
    ({ schedules }, which, { tick }) => schedules.skip(which, { tick }),
    ({ schedule, tick }) => `will skip  ${schedule}  ${showUtc(tick)}`,
  )
    .description('skip one future tick')
    .option('--tick <time>', TICK);
}

export function unskipCommand(): Command {
  return moveCommand(
    'unskip',
    ({ schedules }, which, { tick }) => schedules.unskip(which, { tick }),
    ({ schedule, tick }) => `will run  ${schedule}  ${showUtc(tick)}`,
  )
    .description('undo the skip of a future tick')
    .option('--tick <time>', TICK.replace('the next', 'the first that is skipped'));
}

export function postponeCommand(): Command {
  return moveCommand(
    'postpone',
    ({ schedules }, which, { tick, to, by }) => schedules.postpone(which, { tick, to, by }),
    ({ schedule, tick, until }) => `postponed  ${schedule}  ${showUtc(tick)} to ${showUtc(until)}`,
  )
    .description('run one future tick later; it keeps its id')
    .option('--tick <time>', TICK)
    .option('--to <time>', 'when to run it')
    .option('--by <duration>', 'or how much later, such as 2h');
}
