import { expect, test } from 'vitest';
import { oldQueue } from '../support/bullmq.js';
import { project } from '../support/journal.js';
import { cli, cliJson, storeFlags } from '../support/processes.js';
import { createWorld } from '../support/world.js';

const NAME = 'eu/tenant:4 * żółw';

async function withCommands() {
  const world = await createWorld();
  const flags = storeFlags(world);
  return {
    world,
    run: (...args) => cli([...args, ...flags]),
    json: (...args) => cliJson([...args, ...flags]),
  };
}

test('a queue and a group are paused, limited, listed and resumed', async () => {
  const { world, run, json } = await withCommands();
  expect(await json('queue', '--pause', '--group-concurrency', '2')).toMatchObject({
    paused: true,
    perGroup: { concurrency: 2 },
  });
  await json('group', 'default', NAME, '--pause', '--rate-limit', '5/m', '--ordered', 'yes');
  const { id } = await json('enqueue', 'work', '--group', NAME);
  await world.startWorker();
  expect((await run('queues')).stdout).toMatch(/\ndefault +paused +1 +1 .* 2 at once\n/);
  expect((await run('groups', '--paused')).stdout).toContain(
    `\n${NAME}  1        0        0          GroupPaused  2 at once, 5/60s, ordered  rateLimit, ordered\n`,
  );

  expect(await json('queue', '--resume')).toMatchObject({ paused: false });
  expect(await json('group', 'default', NAME, '--resume', '--reset')).toMatchObject({
    paused: false,
    ownLimits: [],
  });
  await world.reaches(id, { state: 'succeeded', group: NAME });
  expect(await json('group', 'default', NAME)).toBeNull();
});

test.each([
  [['group', 'default', 'a', '--pause', '--weight', '1001'], /weight: .* from 1 to 1000/],
  [['group', 'default', 'a', '--ordered', 'maybe'], /--ordered: expected "yes", "no" or "none"/],
  [['group', 'default', '', '--pause'], /group: expected a name/],
  [['queue', '--pause', '--group-rate-limit', '5'], /--group-rate-limit: expected a rate/],
  [['queue', '--pause', '--resume'], /cannot be used with/],
])('%j is refused, and changes nothing', async (args, message) => {
  const { world, run } = await withCommands();
  expect(await run(...args)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
  expect(await world.ledger.queues.list()).toEqual([]);
});

test('setting a limit that holds in each partition says so', async () => {
  const { redis, prefix } = await createWorld();
  const flags = [...storeFlags({ redis, prefix: `${prefix}-split` }), '--partitions', '2'];
  for (const args of [
    ['queue', '--group-concurrency', '1'],
    ['group', 'default', 'a', '--concurrency', '1'],
  ])
    expect((await cli([...args, ...flags])).stderr).toMatch(/its schedules .* the 2 partitions\n$/);
});

test("a file's groups are checked, converted, planned and listed", async () => {
  const { run, json } = await withCommands();
  const text = (group) => `schedules: { a: { every: 1d, job: work, group: "${group}" } }
jobs: { b: { job: work, group: "${group}" } }`;
  const { file } = project({ 'a.yaml': text(NAME), 'b.yaml': text('other'), 'bad.yaml': text('') });
  expect((await cli(['validate', file('bad.yaml')])).stderr).toMatch(
    /schedules.a.group: expected a name[^]*jobs.b.group: expected a name/,
  );
  expect(await cliJson(['convert', file('a.yaml')])).toMatchObject({
    schedules: { a: { group: NAME } },
    jobs: { b: { group: NAME } },
  });
  await json('apply', file('a.yaml'), '--owner', 'o');
  expect((await run('schedules')).stdout).toContain(`work  ${NAME}`);
  const planned = await run('apply', file('b.yaml'), '--owner', 'o', '--dry-run');
  expect(planned.stdout).toContain('updated  a  (group)\nupdated  b  (group)\n');
});

test("import-bullmq keeps the group in a job's options, as BullMQ Pro writes it", async () => {
  const [old, { world, json }] = [await oldQueue(), await withCommands()];
  await old.queue.add('work', {}, { group: { id: 42 } });
  await old.queue.add('work', {}, { group: { id: '' } });
  await old.queue.upsertJobScheduler('s', { every: 3_600_000 }, { opts: { group: { id: NAME } } });
  const { schedules } = await json(...old.args);
  expect(Object.values(schedules)).toMatchObject([{ group: NAME }]);
  const { stderr } = await cli([...old.args, '--move', ...storeFlags(world)]);
  expect(stderr).toMatch(/group.id: expected a name/);
  expect(await world.runs()).toMatchObject([{ group: '42' }]);
});
