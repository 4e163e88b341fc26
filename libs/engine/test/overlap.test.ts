import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { HOUR } from '#core';
import { causes, fail, gate, untilAborted } from '../../../test/support/handlers.js';
import { project } from '../../../test/support/journal.js';
import { createWorld, tickId } from '../../../test/support/world.js';

async function twoWorkersOn(schedule, then, concurrency = 10) {
  const world = await createWorld({ startAt: '2025-01-01T00:30Z' });
  await world.ledger.schedules.apply({ a: { cron: '@hourly', job: 'work', ...schedule } });
  await world.ledger.startProducer();
  for (const on of [world.ledger, await world.open()]) {
    await world.startWorker({ on, then, concurrency, leaseSeconds: 86_400 });
  }
  world.travel(HOUR);
  await expect.poll(() => world.calls.length).toBe(1);
  return world;
}

test('Forbid waits for the unfinished run, then catch-up decides', async () => {
  const { opened, open } = gate();
  const world = await twoWorkersOn({}, () => opened);
  for (const hour of [2, 3]) {
    world.travel(HOUR);
    await world.reaches(tickId('a', `2025-01-01T0${hour}:00Z`), { reason: 'AlreadyActive' });
  }
  open();
  await expect
    .poll(() => world.story('a'))
    .toEqual([
      '01-01 01:00:00 succeeded',
      '01-01 02:00:00 skipped Superseded x1',
      '01-01 03:00:00 succeeded',
    ]);
});

test('Forbid holds through a back-off wait', async () => {
  const schedule = { backoffLimit: 1, backoff: { seconds: 5000 } };
  const world = await twoWorkersOn(schedule, () => world.calls.length === 1 && fail());
  await world.reaches(tickId('a', '2025-01-01T01:00Z'), { reason: 'Backoff' });
  world.travel('2025-01-01T02:00Z');
  await world.reaches(tickId('a', '2025-01-01T02:00Z'), { reason: 'AlreadyActive' });
  world.travel('2025-01-01T02:59Z');
  await expect
    .poll(() => world.calls.map((run) => `${run.scheduledAt.getUTCHours()}#${run.attempt}`))
    .toEqual(['1#1', '1#2', '2#1']);
});

test('Allow runs ticks side by side', async () => {
  const world = await twoWorkersOn({ concurrencyPolicy: 'Allow' }, untilAborted);
  world.travel(HOUR);
  await expect
    .poll(() => world.story('a'))
    .toEqual(['01-01 01:00:00 running', '01-01 02:00:00 running']);
});

test.each([
  ['a worker is free', {}],
  ['no worker has a slot', { concurrency: 1, queue: true }],
])(
  'Skip drops the ticks that fall due during a run, when %s',
  async (_, { concurrency, queue }) => {
    const { opened, open } = gate();
    const world = await twoWorkersOn({ concurrencyPolicy: 'Skip' }, () => opened, concurrency);
    if (queue) await world.reaches((await world.ledger.enqueue('work')).id, { state: 'running' });
    for (const count of [1, 2]) {
      world.travel(HOUR);
      await world.reaches(tickId('a', '2025-01-01T02:00Z'), {
        reason: 'AlreadyActive',
        state: 'skipped',
        count,
      });
    }
    open();
    await world.reaches(tickId('a', '2025-01-01T01:00Z'), { state: 'succeeded' });
    world.travel(HOUR);
    await world.reaches(tickId('a', '2025-01-01T04:00Z'), { state: 'succeeded' });
  },
);

test('Replace stops the unfinished run, though no worker has a slot', async () => {
  const world = await twoWorkersOn({ concurrencyPolicy: 'Replace' }, untilAborted, 1);
  await world.reaches((await world.ledger.enqueue('work')).id, { state: 'running' });
  world.travel(HOUR);
  await expect
    .poll(() => world.story('a'))
    .toEqual(['01-01 01:00:00 cancelled Replaced', '01-01 02:00:00 running']);
  expect(world.calls[0].signal.reason.code).toBe('Replaced');
});

test('Replace ends a run that is waiting to be retried', async () => {
  const world = await twoWorkersOn(
    { concurrencyPolicy: 'Replace', backoff: { seconds: 9000 } },
    fail,
  );
  await world.reaches(tickId('a', '2025-01-01T01:00Z'), { reason: 'Backoff' });
  world.travel(HOUR);
  await expect
    .poll(() => world.story('a'))
    .toEqual(['01-01 01:00:00 cancelled Replaced', '01-01 02:00:00 waiting Backoff']);
});

test.each([
  ['Replace', { concurrencyPolicy: 'Replace' }, 'Replaced'],
  ['Forbid', { activeDeadlineSeconds: 3 }, 'DeadlineExceeded'],
])(
  'under %s, the next run starts only once the process is really gone',
  async (_, fields, cause) => {
    const world = await createWorld();
    const { cwd, file } = project();
    // The first run leaves a grandchild that ignores SIGTERM. The second fails if it still runs.
    const command = `if [ -e pid ]; then ! ps -o stat= -p $(cat pid) | grep -qv Z
    else (trap '' TERM; exec sleep 60) & echo $! > new; mv new pid; echo up; wait; fi`;
    const schedule = {
      runOnStart: true,
      command,
      workingDir: cwd,
      backoffLimit: 0,
      terminationGracePeriodSeconds: 2,
    };
    await world.ledger.schedules.apply({ a: { ...schedule, ...fields } });
    const [first] = await world.runs('a');
    for (const on of [world.ledger, await world.open()])
      await world.startWorker({ on, allowCommands: true });
    await expect.poll(() => world.output(first.id)).toContain('up');

    const { id } = await world.ledger.schedules.trigger('a');
    await world.reaches(id, { finishedAt: expect.any(String) });
    expect(causes(await world.ledger.runs.get(first.id))).toEqual([cause]);
    expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'succeeded' });
    expect(readFileSync(file('pid'), 'utf8')).toMatch(/^\d+\n$/);
  },
);

test('Replace waits for a handler to clean up, and then starts only the newest run', async () => {
  const { opened, open } = gate();
  const world = await twoWorkersOn({ concurrencyPolicy: 'Replace' }, (run) =>
    untilAborted(run).then(() => opened),
  );
  const second = await world.ledger.schedules.trigger('a');
  await world.reaches(second.id, { reason: 'AlreadyActive' });
  const third = await world.ledger.schedules.trigger('a');
  await world.reaches(second.id, { state: 'cancelled', reason: 'Replaced', attempts: 0 });
  open();
  await world.reaches(third.id, { state: 'running' });
});

test('Replace waits for a backfill rather than cancel it', async () => {
  const world = await twoWorkersOn(
    { concurrencyPolicy: 'Replace' },
    (run) => run.id.startsWith('run_') && untilAborted(run),
  );
  const [{ run }] = await world.ledger.schedules.backfill('a', {
    from: '2025-01-01 00:00',
    to: '2025-01-01 00:00',
  });
  await world.reaches(run, { state: 'running' });
  world.travel(HOUR);
  await world.reaches(tickId('a', '2025-01-01T02:00Z'), { reason: 'AlreadyActive' });
  await world.reaches(run, { state: 'running' });
});
