import type { Command } from 'commander';
import { plural } from '#core';
import { between, storeCommand, type StoreFlags, tell } from '#runtime';
import { withLedger } from '../ledger.js';
import { print, printJson, printTable } from '../output.js';
import { showUtc } from '../times.js';

interface FailuresFlags extends StoreFlags {
  since?: string;
  limit: number;
}

export function failuresCommand(): Command {
  return storeCommand('failures')
    .description('gather the newest failed runs by their errors')
    .argument('[job]', "only this job's")
    .option('--since <time>', 'a time, or how long ago, such as 1h')
    .option('--limit <count>', 'how many failed runs to look at', between(1, 1000), 500)
    .action(async (job: string | undefined, { since, limit, ...flags }: FailuresFlags) => {
      const failures = await withLedger(flags, (ledger) =>
        ledger.jobs.failures({ job, since, limit }),
      );
      if (flags.json) {
        printJson(failures);
        return;
      }
      const { errors, examined, more } = failures;
      if (errors.length === 0) print('no failed runs');
      else
        printTable(
          ['RUNS', 'RETRIED', 'LAST', 'LATEST RUN', 'ERROR'],
          errors.map(({ count, retried, lastAt, latest, message }) => [
            String(count),
            String(retried),
            showUtc(lastAt),
            latest,
            message,
          ]),
        );
      if (more)
        tell('notice', `looked at the newest ${plural(examined, 'failure')}; there may be more`);
    });
}
