import { expect, test } from 'vitest';
import { causes, fail, gate, untilAborted } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const indexed = { completionMode: 'Indexed', backoff: { seconds: 0 } };

test('each index succeeds once, spread over workers, no more than parallelism at a time', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  let [running, most] = [0, 0];
  const then = async ({ index }) => {
    most = Math.max(most, ++running);
    await opened;
    running--;
    if (index === 4 && world.calls.filter((call) => call.index === 4).length === 1) await fail();
    return index;
  };
  for (const on of [world.ledger, await world.open()])
    await world.startWorker({ on, then, concurrency: 2 });
  const { id } = await world.ledger.enqueue('work', null, {
    ...indexed,
    completions: 7,
    parallelism: 3,
  });
  await expect.poll(() => running).toBe(3);
  await world.reaches(id, { state: 'running', completions: { succeeded: 0, needed: 7 } });
  open();

  const run = await world.reaches(id, {
    state: 'succeeded',
    attempts: 8,
    completions: { succeeded: 7 },
  });
  const succeeded = run.attemptHistory.filter(({ cause }) => !cause);
  expect(succeeded.map(({ result }) => result).sort()).toEqual([0, 1, 2, 3, 4, 5, 6]);
  expect([most, new Set(succeeded.map(({ worker }) => worker)).size]).toEqual([3, 2]);
  expect(await world.raw.exists(`${world.keys.base}tickets`)).toBe(0);
});

test('a command gets JOB_COMPLETION_INDEX only when indexed', async () => {
  const world = await createWorld();
  const job = { command: 'echo ${JOB_COMPLETION_INDEX-none}', completions: 2 };
  await world.ledger.schedules.apply({}, { jobs: { plain: job, indexed: { ...job, ...indexed } } });
  await world.startWorker({ allowCommands: true });
  for (const [name, want] of [
    ['plain', ['none', 'none']],
    ['indexed', ['0', '1']],
  ]) {
    const [{ id }] = await world.runs(name);
    expect(await world.output(id, { follow: true })).toEqual(want);
  }
});

test('completions share one failure budget, and spending it stops the others', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.startWorker({
    then: (run) => (run.index === 0 ? untilAborted(run) : opened.then(fail)),
  });
  const options = {
    ...indexed,
    completions: 9,
    parallelism: 3,
    backoffLimit: 1,
    backoff: { seconds: 600 },
  };
  const { id } = await world.ledger.enqueue('work', null, options);
  await expect.poll(() => world.calls.length).toBe(3);
  open();

  const run = await world.reaches(id, { state: 'failed', reason: 'BackoffLimitExceeded' });
  expect(causes(run)).toEqual(['RunFailed', 'Error', 'Error']);
  await expect.poll(() => world.calls[0].signal.reason?.code).toBe('RunFailed');
  await expect.poll(() => world.queue().getJobCountByTypes('delayed', 'wait', 'active')).toBe(0);
});

test('one deadline spans all completions, and a change of worker', async () => {
  const world = await createWorld({ startAt: '2025-01-01T00:00Z' });
  const then = (run) => (run.index < 2 ? world.travel(200_000) : untilAborted(run));
  const first = await world.startWorker({ then, leaseSeconds: 3600 });
  const { id } = await world.ledger.enqueue('work', null, {
    ...indexed,
    completions: 5,
    activeDeadlineSeconds: 600,
  });
  await expect.poll(() => world.calls.length).toBe(3);
  await first.stop();

  world.travel(190_000);
  await world.startWorker({ then, leaseSeconds: 3600 });
  await expect.poll(() => world.calls.length).toBe(4);
  world.travel(10_000);
  const run = await world.reaches(id, {
    reason: 'DeadlineExceeded',
    completions: { succeeded: 2 },
  });
  expect(causes(run)).toEqual([null, null, 'Shutdown', 'DeadlineExceeded']);
});

test('a slow attempt keeps its entry while a hundred others come and go', async () => {
  const world = await createWorld();
  const { opened, open } = gate();
  await world.startWorker({
    then: ({ index }) => (index === 0 ? opened.then(fail) : index === 119 && open()),
  });
  const options = { ...indexed, completions: 120, parallelism: 2, backoffLimit: 0 };
  const run = await world.reaches((await world.ledger.enqueue('work', null, options)).id, {
    state: 'failed',
  });
  expect(run.attemptHistory[0]).toMatchObject({ index: 0, cause: 'Error' });
});

test('only the latest 100 attempts are kept, with their output', async () => {
  const world = await createWorld();
  await world.startWorker({ then: (run) => run.log(`attempt ${run.attempt}`) });
  const { id } = await world.ledger.enqueue('work', null, { completions: 120, parallelism: 4 });
  const run = await world.reaches(id, { state: 'succeeded', attempts: 120 });
  expect([run.attemptHistory.length, (await world.output(id))[0]]).toEqual([100, 'attempt 21']);
  expect((await world.storedKeys()).filter((key) => key.startsWith('output:'))).toHaveLength(100);
});
