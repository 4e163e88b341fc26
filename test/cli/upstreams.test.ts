import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, storeFlags } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

const pipeline = (after) => `schedules:
  extract: { cron: '0 2 1 1 *', job: work }
  report: { cron: '0 3 1 1 *', job: work, after: [${after}] }
`;

test('a pipeline is checked, shown, backfilled and retried', async () => {
  const world = await createWorld();
  const folder = scratchFolder({
    'good.yaml': pipeline('extract'),
    'typo.yaml': pipeline('extrcat'),
    'cycle.yaml': pipeline('report'),
  });
  const says = async (line) => (await cli([...line.split(' '), ...storeFlags(world)])).stdout;
  const good = join(folder, 'good.yaml');
  const [typo, cycle, preview, plan] = await Promise.all([
    cli(['validate', join(folder, 'typo.yaml')]),
    cli(['validate', join(folder, 'cycle.yaml')]),
    cli(['preview', good, '--from', '2030-01-01', '--count', '1']),
    says(`plan ${good}`),
  ]);
  expect(typo.stderr).toMatch(/typo.yaml:3: schedules.report.after\[0\]: .*did you mean "extract"/);
  expect(cycle.stderr).toContain('"report" after "report"');
  expect(preview.stdout).toMatch(/; after extract\n[^]*waits for extract of 2030-01-01.02:00/);
  expect(plan).toContain('created  report\n  each tick would wait for extract');

  await says(`apply ${good}`);
  const [extract, report] = JSON.parse(
    await says('backfill extract report --from 2024-01-01 --to 2024-01-01 --json'),
  );
  await world.ledger.runs.cancel(extract.run);
  expect(await says(`retry ${extract.run} --downstream`)).toMatch(
    /^run_\w+\nrun_\w+ {2}retries report-1704078000\n$/,
  );
  await world.startWorker();
  await expect
    .poll(() => world.calls.map(({ schedule }) => schedule))
    .toEqual(['extract', 'report']);
  expect((await world.ledger.runs.get(report.run)).reason).toBe('UpstreamFailed');
});
