import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { connect } from '#engine';
import { gate } from '../../../test/support/handlers.js';
import { scratchFolder } from '../../../test/support/scratch.js';
import { createWorld, tickId } from '../../../test/support/world.js';

const AT = '2027-01-04T02:00:00.000Z';
const nightly = { cron: '0 2 * * *', job: 'work' };
const pair = { extract: nightly, report: { ...nightly, after: 'extract' } };
const aMinuteBefore = { startAt: '2027-01-04T01:59:00Z' };

const findingsOf = async (ledger, options) =>
  (await ledger.doctor(options))
    .filter(({ check }) => check === 'upstreams')
    .map(({ level, message }) => `${level}: ${message}`);

test('a chain crosses partitions, and is guarded and retried across them', async () => {
  const ledger = await connect({ redis: inject('redis'), prefix: randomUUID(), partitions: 4 });
  onTestFinished(() => ledger.close());
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const link = { cron: '@yearly', job: 'work', backoffLimit: 0, successfulJobsHistoryLimit: 0 };
  await ledger.schedules.apply(
    Object.fromEntries(names.map((name, index) => [name, { ...link, after: names[index - 1] }])),
  );
  for (const name of names.slice(0, -1))
    await expect(ledger.schedules.remove(name)).rejects.toThrow('waits for it');
  await expect(ledger.schedules.apply({ a: { ...link, after: 'f' } })).rejects.toThrow('cycle');

  const trails = [];
  let broken = true;
  const work = ({ schedule, upstream }) => {
    if (broken) throw new Error('no luck');
    trails.push((Object.values(upstream)[0]?.result ?? '') + schedule);
    return trails.at(-1);
  };
  await ledger.startWorker({ handlers: { work } });
  const ticks = await ledger.schedules.backfill(names, { from: '2024-01-01', to: '2024-01-01' });
  await expect.poll(() => ledger.runs.list({ state: 'skipped' })).toHaveLength(5);
  expect(new Set(ticks.map(({ run }) => run.slice(0, 6))).size).toBeGreaterThan(1);

  broken = false;
  await ledger.runs.retry(ticks[0].run, { downstream: true });
  await expect.poll(() => trails).toEqual(['a', 'ab', 'abc', 'abcd', 'abcde', 'abcdef']);
  expect((await ledger.schedules.apply({}, { prune: true })).removed).toHaveLength(6);
});

test('an isolated handler, a command and an HTTP call are all told of the upstream', async () => {
  const world = await createWorld(aMinuteBefore);
  const server = createServer(({ headers }, response) =>
    response.end(headers['cronledger-upstream']),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  const folder = scratchFolder({
    'handlers.mjs': `export default {
      work: () => ({ rows: 2 ** 53 - 1, none: [] }),
      echo: ({ upstream }) => ({ upstream, pid: process.pid }),
    };`,
  });
  const after = { cron: nightly.cron, after: 'żółw' };
  await world.ledger.schedules.apply({
    żółw: nightly,
    isolated: { ...after, job: 'echo', isolation: 'process' },
    command: { ...after, command: 'echo "$CRONLEDGER_UPSTREAM"' },
    http: { ...after, http: { url: `http://127.0.0.1:${server.address().port}` } },
  });
  world.travel(AT);
  await world.ledger.startProducer();
  const handlers = join(folder, 'handlers.mjs');
  await world.startWorker({ handlers, allowCommands: true, allowHttp: true });

  const done = (name) => world.reaches(tickId(name, AT), { state: 'succeeded' });
  const run = { id: tickId('żółw', AT), scheduledAt: AT };
  const { upstream, pid } = (await done('isolated')).result;
  expect(upstream).toEqual({ żółw: { ...run, result: { rows: 2 ** 53 - 1, none: [] } } });
  expect(pid).not.toBe(process.pid);
  expect(JSON.parse((await done('http')).result.body)).toEqual({ żółw: run });
  expect(JSON.parse((await world.output((await done('command')).id))[0])).toEqual({ żółw: run });
});

test('a tick whose wait was lost asks again, and nothing is left once both are removed', async () => {
  const world = await createWorld(aMinuteBefore);
  const { ledger, raw, keys } = world;
  const { opened, open } = gate();
  await ledger.schedules.apply({ ...pair, extract: { ...nightly, successfulJobsHistoryLimit: 0 } });
  world.travel(AT);
  await ledger.startProducer();
  await world.startWorker({ then: () => opened });
  await expect.poll(() => raw.del(`${keys.base}downstream:waiters:extract`)).toBe(1);
  open();
  await expect.poll(() => world.runs('extract')).toEqual([]);
  world.travel(61_000);
  await world.reaches(tickId('report', AT), { state: 'succeeded' });

  const ours = async () =>
    (await world.storedKeys()).filter((key) => /^(downstream|relay):/.test(key));
  expect(await ours()).toContain('downstream:results:extract');
  await ledger.removeByName(['extract', 'report']);
  await expect.poll(ours).toEqual([]);
});

test('doctor finds the waits that cannot end', async () => {
  const { ledger, raw, keys, ...world } = await createWorld(aMinuteBefore);
  await ledger.schedules.apply(pair);
  expect(await findingsOf(ledger)).toEqual(['ok: every wait for an upstream can end']);

  await ledger.schedules.apply({ extract: { ...nightly, job: 'unhandled' } });
  await world.startWorker();
  await expect
    .poll(() => findingsOf(ledger))
    .toEqual([
      'problem: the ticks of "report" wait for ever, as the upstream "extract" has no worker',
    ]);

  // As two callers in different partitions could leave it.
  const crossed = { ...nightly, after: ['report', 'gone'] };
  await raw.hset(`${keys.base}definitions`, 'extract', JSON.stringify(crossed));
  expect(await findingsOf(ledger)).toEqual([
    expect.stringMatching(/^problem: .* "extract" after "report" after "extract"$/),
    expect.stringMatching(/^problem: .* "gone" does not exist$/),
  ]);
});

test('a ledger that the first release may still be working on refuses "after"', async () => {
  const { ledger, raw, keys } = await createWorld();
  await raw.hset(keys.format, 'version', 1);
  await expect(ledger.schedules.apply(pair)).rejects.toMatchObject({
    code: 'WrongState',
    message: expect.stringContaining('still in format 1'),
  });
  expect(await ledger.schedules.list()).toEqual([]);
});

test('an application keeps a schedule that it no longer declares while another waits for it', async () => {
  const world = await createWorld(aMinuteBefore);
  const declare = (schedules) => world.ledger.declare({ schedules }, { owner: 'app' });
  await expect(declare({ report: pair.report })).rejects.toThrow('unknown schedule "extract"');
  const first = await declare({ ...pair, other: nightly });
  await world.ledger.schedules.upsert('mail', { ...nightly, after: 'report' });
  await first.stop();
  await declare({});
  const names = (await world.ledger.schedules.list()).map(({ name }) => name);
  expect(names).toEqual(['extract', 'mail', 'report']);
  expect(world.logs.map(({ message }) => message).join()).toContain('as "mail" waits for it');
});
