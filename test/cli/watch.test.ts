import { rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { project } from '../support/journal.js';
import { cli, startCli, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

test('run --watch follows its files, and outlasts broken and half-written ones', async () => {
  const world = await createWorld();
  const entry = (name, more = '') =>
    `  ${name}: { every: 1h, runOnStart: true, job: note${more} }\n`;
  const whole = `schedules:\n${entry('a')}${entry('b')}`;
  const folder = project({ 'conf/main.yaml': whole, 'conf/tab': '@reboot pwd\n' });
  const flags = ['--watch', '--handlers', 'handlers.ts', '--allow-commands', ...storeFlags(world)];
  const run = startCli(['run', 'conf', ...flags], {
    ...folder,
    env: { HOME: folder.cwd + '/conf' },
  });
  const save = (text) => writeFileSync(folder.file('conf/main.yaml'), text);
  const names = async () => (await world.ledger.schedules.list()).map(({ name }) => name[0]);
  await expect.poll(() => world.runs(undefined, 'succeeded')).toHaveLength(3);
  const { id } = (await world.runs()).find(({ job }) => job === null);
  expect(await world.output(id)).toEqual([folder.file('conf')]);

  save(whole.slice(0, -5));
  await run.logged(/not reloaded.*main.yaml:\d/);
  save(`schedules:\n${entry('a')}`);
  await new Promise((resolve) => setTimeout(resolve, 700));
  save(whole + entry('c', ', queue: other'));
  await expect.poll(() => folder.journal()).toHaveLength(3);
  expect(await world.runs()).toHaveLength(4);

  for (const emptied of [
    'other: 1\n',
    'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n',
  ]) {
    const refusals = () =>
      run.logs().filter(({ msg }) => /no longer holds a schedule/.test(msg)).length;
    const before = refusals();
    save(emptied);
    await expect.poll(refusals).toBeGreaterThan(before);
  }
  save(whole + entry('c', ', queue: other'));

  rmSync(folder.file('conf/tab'));
  run.signal('SIGHUP');
  await expect.poll(names).toEqual(['a', 'b', 'c']);
  expect((await run.stop()).status).toBe(0);
});

test('a crontab is piped through convert, applied for a cut-over, and planned', async () => {
  const world = await createWorld();
  const pipe = (input, ...args) => cli(args, { input });
  const { stdout: native } = await pipe(
    '0 9 * * * /opt/bill.sh\n',
    'convert',
    '-',
    '--tz',
    'Japan',
  );
  await pipe(native, 'apply', '-', '--start-at', '2999-01-01', ...storeFlags(world));
  expect(await world.ledger.schedules.list()).toMatchObject([{ next: '2999-01-01T00:00:00.000Z' }]);
  const { stdout } = await pipe(
    native,
    'plan',
    '-',
    '--start-at',
    '2020-01-01',
    ...storeFlags(world),
  );
  expect(stdout).toMatch(
    /^updated {2}bill\.\w+ {2}\(cutoverAt\)\n {2}1 run would appear in the next 24 hours: \S+T00:00:00Z\n/,
  );
});
