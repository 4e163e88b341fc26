import type { Command } from 'commander';
import { CronledgerError, plural } from '#core';
import type { Finding } from '#engine';
import { type Colour, storeCommand, type StoreFlags } from '#runtime';
import { withLedger } from '../ledger.js';
import { type Cell, printJson, printTable } from '../output.js';

const COLOURS: Record<Finding['level'], Colour> = {
  ok: 'green',
  warning: 'yellow',
  problem: 'red',
};

export function doctorCommand(): Command {
  return storeCommand('doctor')
    .description('check Redis, the ledger, the processes and the schedules, and say what to do')
    .option('--strict', 'take warnings for problems')
    .option('--repair', 'first mend damage to the ledger, and restart stalled schedules')
    .action(async (flags: StoreFlags & { strict?: boolean; repair?: boolean }) => {
      const findings = await withLedger(flags, (ledger) => ledger.doctor({ repair: flags.repair }));
      if (flags.json) printJson(findings);
      else printTable(['LEVEL', 'CHECK', 'FINDING'], findings.flatMap(toRows));
      const { length } = findings.filter(
        ({ level }) => level === 'problem' || (flags.strict && level === 'warning'),
      );
      if (length > 0) throw new CronledgerError('WrongState', `found ${plural(length, 'problem')}`);
    });
}

function toRows({ level, check, message, fix }: Finding): Cell[][] {
  return [
    [{ text: level, colour: COLOURS[level] }, check, message],
    ...(fix ? [['', '', `→ ${fix}`]] : []),
  ];
}
