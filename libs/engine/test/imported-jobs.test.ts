import { expect, test } from 'vitest';
import { read } from '../../formats/test/read.js';
import { createWorld } from '../../../test/support/world.js';

const twelve = (line) => Array.from({ length: 12 }, (_, n) => line(n)).join('\n');

const SOURCES = [
  ['crontab', twelve((n) => `0 3 * * * /bin/true ${n}`)],
  ['pillar', `schedule:\n${twelve((n) => `  s${n}: { function: work, cron: 0 3 * * * }`)}`],
];

async function worldWith(text) {
  const world = await createWorld({ startAt: '2027-03-01T02:00Z' });
  await world.ledger.schedules.apply((await read(text)).schedules);
  const outcomes = async () => (await world.runs()).map(({ state, reason }) => reason ?? state);
  return { world, outcomes };
}

test.each(SOURCES)("a %s's jobs wait for a worker, however long that takes", async (_, text) => {
  const { world, outcomes } = await worldWith(text);
  world.travel('2027-03-01T03:00Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  world.travel('2027-03-01T06:00Z');
  await world.startWorker({ allowCommands: true });
  await expect.poll(outcomes).toEqual(Array(12).fill('succeeded'));
});

test.each(SOURCES)("a %s's jobs are not made up for after an outage", async (_, text) => {
  const { world, outcomes } = await worldWith(text);
  world.travel('2027-03-01T03:01:05Z');
  await Promise.all([world.ledger.startProducer(), world.produced()]);
  expect(await outcomes()).toEqual(Array(12).fill('StartingDeadlineExceeded'));
});
