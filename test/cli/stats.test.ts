import { expect, test } from 'vitest';
import { cli, cliJson, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

test("stats shows every job, or one job's series, as a table or as JSON", async () => {
  const world = await createWorld();
  const { ledger } = world;
  await ledger.runs.cancel((await ledger.enqueue('a\u202Eb')).id);
  await world.startWorker();
  await ledger.runs.result((await ledger.enqueue('work')).id);
  const command = (...args) => ['stats', ...args, ...storeFlags(world)];

  const [all, one, none, refused, json] = await Promise.all([
    cli(command()),
    cli(command('work', '--since', '1h')),
    cli(command('--since', '2999-01-01')),
    cli(command('--step', '1m')),
    cliJson(command('work', '--since', '1h', '--step', '5m')),
  ]);
  expect(all.stdout).toMatch(/^JOB +SUCCEEDED .*\na\\u202eb +0 +0 +1 +0\nwork +1 +0 +0 +0 +\d/);
  expect(one.stdout).toMatch(/^FROM +SUCCEEDED .*\n\S+:00Z +1 .*\ntotal +1 /);
  expect(none.stdout).toBe('no outcomes\n');
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('multiple of 1h') });
  expect(json).toMatchObject([{ job: 'work', stepMs: 300_000, series: [{ succeeded: 1 }] }]);
});

test("failures gathers a command's errors, and logs shows its output, without colours", async () => {
  const world = await createWorld();
  const { schedules } = world.ledger;
  const command = String.raw`printf '10%%\r100%%\n'; printf '\033[31mERROR\033[0m\n' >&2; exit 3`;
  await schedules.apply({ copy: { cron: '@yearly', command, backoffLimit: 0 } });
  await world.startWorker({ allowCommands: true });
  const { id } = await schedules.trigger('copy');
  await world.reaches(id, { state: 'failed', work: `$ ${command}` });

  const [table, json, logs] = await Promise.all([
    cli(['failures', '--since', '1h', ...storeFlags(world)]),
    cliJson(['failures', 'other', ...storeFlags(world)]),
    cli(['logs', id, ...storeFlags(world)]),
  ]);
  expect(table.stdout).toMatch(/^RUNS +RETRIED .*\n1 +0 .* exit code 3: ERROR\n$/);
  expect(json).toEqual({ since: null, examined: 0, more: false, errors: [] });
  expect(logs.stdout.trim().split('\n').sort()).toEqual(['100%', 'ERROR']);
});
