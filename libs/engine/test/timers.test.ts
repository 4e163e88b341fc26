import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { DAY } from '#core';
import { Partition } from '#redis';
import { createWorld } from '../../../test/support/world.js';
import { after } from '../src/support/timer.js';

test('a tick 40 days away neither runs early nor makes a hot loop', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  await world.ledger.schedules.apply({ a: { at: '2025-02-10', job: 'work' } });
  await world.ledger.enqueue('work', null, { delay: '40d' });
  const scripts = vi.spyOn(Partition.prototype, 'call');
  const start = performance.now();
  await Promise.all([world.ledger.startProducer(), world.startWorker()]);

  await expect
    .poll(() => scripts.mock.calls.filter(([name]) => name === 'claim').length)
    .toBeGreaterThan(5);
  // A rate, so a slow machine can only lower it. Four loops rest for 250 ms or more each.
  expect(scripts.mock.calls.length).toBeLessThan(10 + (performance.now() - start) / 50);
  expect(world.calls).toEqual([]);

  world.travel(40 * DAY + 1000);
  await expect.poll(() => world.calls.length).toBe(2);
});

test('a deadline 40 days away does not stop the run', async () => {
  const world = await createWorld();
  await world.startWorker({ then: () => sleep(50) });
  const { id } = await world.ledger.enqueue('work', null, { activeDeadlineSeconds: 40 * 86_400 });
  await world.reaches(id, { state: 'succeeded', attempts: 1 });
});

test('a timer longer than 24.8 days fires on time', () => {
  vi.useFakeTimers();
  const action = vi.fn();
  after(60 * DAY, action);
  vi.advanceTimersByTime(60 * DAY - 1);
  const early = action.mock.calls.length;
  vi.advanceTimersByTime(1);
  vi.useRealTimers();
  expect([early, action.mock.calls.length]).toEqual([0, 1]);
});

test('an attempt goes on through forward steps of the clock', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  await world.startWorker({ then: () => new Promise(() => {}) });
  const { id } = await world.ledger.enqueue('work');
  await world.reaches(id, { state: 'running' });
  const scripts = vi.spyOn(Partition.prototype, 'call');
  const sweeps = () => scripts.mock.calls.filter(([name]) => name === 'sweep').length;
  for (let step = 1; step <= 6; step++) {
    await expect.poll(sweeps).toBeGreaterThan(step);
    world.travel(DAY);
  }
  expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'running', attempts: 1 });
});
