import { expect, onTestFinished, test } from 'vitest';
import { connect } from '#engine';
import { gate } from '../../../test/support/handlers.js';
import { cliJson } from '../../../test/support/processes.js';
import { threeMasters } from '../../../test/support/topologies.js';
import { createWorld } from '../../../test/support/world.js';

const names = Array.from({ length: 24 }, (_, n) => `s${String(n).padStart(2, '0')}`);
const each = (fields) =>
  Object.fromEntries(names.map((name) => [name, { cron: '@yearly', job: 'work', ...fields }]));

async function open(options) {
  const ledger = await connect(options);
  onTestFinished(() => ledger.close());
  return ledger;
}

test('a ledger spreads over three masters, and its producers share it', async () => {
  const { url, servers } = await threeMasters();
  const ledger = await open({ redis: url, partitions: 4 });
  const calendars = { none: { dates: [] } };
  await ledger.schedules.apply(each({ runOnStart: true, except: [{ calendar: 'none' }] }), {
    calendars,
  });
  for (const { admin } of servers) expect(await admin.keys('*:schedules')).not.toEqual([]);

  // One node's plain URL is enough, and the number of partitions comes from the store.
  const node = `redis://127.0.0.1:${servers[1].port}`;
  const other = await open({ redis: node });
  const heard = [];
  await other.runs.subscribe(({ id, state }) => state === 'succeeded' && heard.push(id));
  await other.startWorker({ handlers: { work: () => 'done' } });
  const partitionCounts = async () =>
    (await ledger.overview()).processes.flatMap(({ partitions }) => partitions?.length ?? []);
  const [leaving] = [await ledger.startProducer(), await other.startProducer()];
  await expect.poll(partitionCounts).toEqual([2, 2]);
  await leaving.stop();
  await expect.poll(partitionCounts).toEqual([4]);

  const keyed = await Promise.all(
    [ledger, other].map((one) => one.enqueue('work', null, { key: 'k' })),
  );
  expect(keyed[0].id).toBe(keyed[1].id);
  expect(await ledger.runs.result((await ledger.runs.retry(keyed[0].id, { force: true })).id)).toBe(
    'done',
  );
  await expect.poll(() => heard).toHaveLength(26);

  const first = await ledger.schedules.list({ limit: 10 });
  expect(
    [...first, ...(await ledger.schedules.list({ after: first.at(-1).name }))].map(
      ({ name }) => name,
    ),
  ).toEqual(names);
  const times = (await cliJson(['runs', '--redis', node])).map(({ scheduledAt }) => scheduledAt);
  expect([times.length, times]).toEqual([26, times.toSorted().reverse()]);
  expect((await ledger.doctor()).filter(({ level }) => level === 'problem')).toEqual([]);
});

test('a refusal in one partition writes to none, and the number of partitions is fixed by the first write', async () => {
  const { redis, prefix } = await createWorld();
  const ledger = await open({ redis, prefix, partitions: 3 });
  await ledger.schedules.upsert(names[0], { cron: '@daily', job: 'work' });
  await expect(ledger.schedules.apply(each())).rejects.toMatchObject({ code: 'OwnerConflict' });
  expect(await ledger.schedules.list()).toHaveLength(1);
  await expect(connect({ redis, prefix, partitions: 2 })).rejects.toThrow(/partitions: 3, not 2/);
  const windows = { w: { start: '0 8 * * *', end: '0 9 * * *', queueConcurrency: { default: 1 } } };
  expect((await ledger.schedules.apply({}, { windows })).notices).toEqual([
    expect.stringContaining('in each of the 3 partitions'),
  ]);
});

test("a worker's concurrency holds across partitions, and what it cannot start goes to another", async () => {
  const { redis, prefix } = await createWorld();
  const ledger = await open({ redis, prefix, partitions: 3 });
  const { opened, open: release } = gate();
  onTestFinished(release);
  const started = [];
  const startWorker = (name) =>
    ledger.startWorker({ concurrency: 2, handlers: { work: () => (started.push(name), opened) } });
  await startWorker('first');
  for (let n = 0; n < 4; n++) await ledger.enqueue('work');
  await expect.poll(() => started).toHaveLength(2);
  await startWorker('second');
  await expect.poll(() => started).toEqual(['first', 'first', 'second', 'second']);
});
