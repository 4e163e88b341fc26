// A run ends when it is stopped, but its handler may take a while to. What follows it must wait.
import { expect, onTestFinished, test } from 'vitest';
import { gate, untilAborted } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

/** A worker whose first attempt, once it is told to stop, cleans up until the test lets it end. */
async function withSlowCleanup() {
  const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
  const { opened, open } = gate();
  const story = [];
  await world.startWorker({
    leaseSeconds: 600,
    async then(run) {
      story.push('start');
      if (story.length > 1) return;
      await untilAborted(run);
      story.push('told to stop');
      await opened;
      story.push('cleaned up');
    },
  });
  onTestFinished(() => open());

  const expectToWait = async (id) => {
    await world.reaches(id, { state: 'waiting', reason: 'AlreadyActive' });
    await expect.poll(() => story).toEqual(['start', 'told to stop']);
  };
  return {
    world,
    expectToWait,
    started: () => expect.poll(() => story).toContain('start'),
    async expectToFollow(id) {
      await expectToWait(id);
      open();
      await world.reaches(id, { state: 'succeeded', attempts: 1 });
      expect(story).toEqual(['start', 'told to stop', 'cleaned up', 'start']);
    },
  };
}

async function triggered({ schedules }) {
  await schedules.apply({ a: { cron: '@yearly', job: 'work', concurrencyPolicy: 'Allow' } });
  return schedules.trigger('a');
}

test.each([
  ['an enqueued run', (ledger) => ledger.enqueue('work')],
  ['a run of a schedule that allows overlap', triggered],
])('the retry of %s waits for the cancelled attempt to end', async (_, create) => {
  const { world, started, expectToFollow } = await withSlowCleanup();
  const { id } = await create(world.ledger);
  await started();
  await world.ledger.runs.cancel(id);
  await expectToFollow((await world.ledger.runs.retry(id)).id);
  expect(world.calls[1].idempotencyKey).toBe(world.calls[0].idempotencyKey);
});

test('a retry waits for an attempt that has passed its deadline', async () => {
  const { world, started, expectToFollow } = await withSlowCleanup();
  const { id } = await world.ledger.enqueue('work', {}, { activeDeadlineSeconds: 60 });
  await started();
  world.travel(61_000);
  await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded' });
  await expectToFollow((await world.ledger.runs.retry(id)).id);
});

test('the retry of a cancelled retry still waits for the first attempt', async () => {
  const { world, started, expectToWait, expectToFollow } = await withSlowCleanup();
  const { runs } = world.ledger;
  const first = await world.ledger.enqueue('work');
  await started();
  await runs.cancel(first.id);
  const second = await runs.retry(first.id);
  await expectToWait(second.id);
  await runs.cancel(second.id);
  await expectToFollow((await runs.retry(second.id)).id);
});

test.each(['before', 'after'])(
  'a debounced follow-up that comes %s the cancellation waits for the attempt to end',
  async (when) => {
    const { world, started, expectToFollow } = await withSlowCleanup();
    const send = () => world.ledger.enqueue('work', {}, { debounce: { key: 'k', delay: 0 } });
    const { id } = await send();
    await started();
    const early = when === 'before' && (await send());
    if (early) await world.reaches(early.id, { reason: 'AlreadyActive' });
    await world.ledger.runs.cancel(id);
    await expectToFollow((early || (await send())).id);
  },
);
