// Redis does nothing else during a script, so a schedule's waiting runs are cancelled in short steps.
import { expect, onTestFinished, test } from 'vitest';
import { MINUTE } from '#core';
import { startScratchRedis } from '#redis';
import { commandsPerCall, interceptScripts } from '../../../test/support/script-calls.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00Z';
const minutely = { cron: '* * * * *', job: 'work' };

async function withBackfill(ticks, redis?) {
  const world = await createWorld({ startAt: START, redis });
  await world.ledger.schedules.apply({ a: minutely });
  const to = Date.parse(START) - MINUTE;
  const from = new Date(to - (ticks - 1) * MINUTE);
  await world.ledger.schedules.backfill('a', { from, to: new Date(to) });
  expect(await world.queue().count()).toBe(ticks);
  return world;
}

/** Removes the schedule as a process would that dies after the first step. */
async function beginRemoval(world) {
  let changed = false;
  const spy = interceptScripts((name, send) => {
    if (changed) return Promise.reject(new Error('gone'));
    changed = name === 'change';
    return send();
  });
  await expect(world.ledger.schedules.remove('a')).rejects.toThrow('gone');
  spy.mockRestore();
  expect(await world.ledger.schedules.get('a')).toBeNull();
  expect(await world.runs('a', 'waiting')).not.toEqual([]);
}

test.each([
  ['removing', (schedules) => schedules.remove('a')],
  ['pruning', (schedules) => schedules.apply({}, { prune: true })],
])('no step of %s a schedule grows with its backlog', async (_, remove) => {
  const { redis, stop } = await startScratchRedis();
  onTestFinished(stop);
  const longestStep = async (ticks) => {
    const world = await withBackfill(ticks, redis);
    const steps = await commandsPerCall(world.raw, () => remove(world.ledger.schedules));
    expect(await world.runs('a', 'waiting')).toEqual([]);
    expect(await world.queue().count()).toBe(0);
    return Math.max(...steps);
  };
  const short = await longestStep(400);
  expect(await longestStep(1600)).toBeLessThan(1.5 * short);
});

test('a worker finishes a removal that was cut short, and starts none of the runs', async () => {
  const world = await withBackfill(600);
  await beginRemoval(world);
  await world.startWorker();
  await expect.poll(() => world.runs('a', 'waiting')).toEqual([]);
  expect(await world.queue().count()).toBe(0);
  expect(world.calls).toEqual([]);
});

test('a new schedule of the same name inherits no run, and loses none of its own', async () => {
  const world = await withBackfill(600);
  await beginRemoval(world);
  await world.ledger.schedules.apply({ a: minutely });
  const { id } = await world.ledger.schedules.trigger('a');
  expect(await world.runs('a', 'waiting')).toMatchObject([{ id }]);
  await world.startWorker();
  await world.reaches(id, { state: 'succeeded' });
  expect(world.calls).toHaveLength(1);
});
