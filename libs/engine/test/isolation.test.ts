import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { causes } from '../../../test/support/handlers.js';
import { project } from '../../../test/support/journal.js';
import { isRunning } from '../../../test/support/processes.js';
import { createWorld } from '../../../test/support/world.js';

const isolated = { isolation: 'process', backoff: { seconds: 0 } };

async function withModule(options) {
  const world = await createWorld();
  const folder = project();
  const worker = await world.startWorker({ handlers: folder.file('handlers.ts'), ...options });
  const run = async (job, payload, runOptions) => {
    const { id } = await world.ledger.enqueue(job, payload, runOptions);
    return world.reaches(id, { finishedAt: expect.any(String) });
  };
  return { world, worker, run, ...folder };
}

test('a run keeps its place among those of its priority while its process starts', async () => {
  const world = await createWorld();
  const runs = await world.ledger.enqueueMany(
    [0, 1, 2].map(() => ({ job: 'chat', payload: null, priority: 5, ...isolated })),
  );
  await world.startWorker({ handlers: project().file('handlers.ts'), concurrency: 1 });
  const ended = await Promise.all(runs.map(({ id }) => world.reaches(id, { state: 'succeeded' })));
  const starts = ended.map(({ startedAt }) => startedAt);
  expect(starts).toEqual(starts.toSorted());
});

test('a handler with a limit gets a warm process, which ends with the worker', async () => {
  const { world, worker, run } = await withModule();
  const first = await run('chat', ['a'], isolated);
  const { pid } = first.result;
  expect(first).toMatchObject({
    result: { payload: ['a'], at: first.scheduledAt },
    progress: { done: 1 },
  });
  expect((await world.output(first.id)).sort()).toEqual(['logged {"n":1}', 'printed']);

  const pids = [];
  for (const options of [
    { activeDeadlineSeconds: 60 },
    { attemptTimeoutSeconds: 60 },
    { resources: { limits: { memory: '1Gi' } } },
    { activeDeadlineSeconds: 60, isolation: 'inline' },
    { resources: { requests: { memory: '1Gi' } } },
  ]) {
    pids.push((await run('chat', null, options)).result.pid);
  }
  expect(pids).toEqual([pid, pid, pid, process.pid, process.pid]);
  await worker.stop();
  expect([pid === process.pid, isRunning(pid)]).toEqual([false, false]);
});

test('an exit, a kill or a crash costs one attempt, and nothing else', async () => {
  const { world, run, file } = await withModule();
  const bystander = await world.ledger.enqueue('hold', null, isolated);
  for (const [how, error] of [
    ['exit', /ended: exit code 0$/],
    ['signal', /ended: killed by SIGKILL$/],
    ['crash', /ended: exit code 1: .*stray/s],
  ]) {
    const attemptHistory = [
      { cause: 'ExitCode', error: expect.stringMatching(error) },
      { cause: null },
    ];
    expect(await run('die', how, isolated)).toMatchObject({ state: 'succeeded', attemptHistory });
  }
  expect(await run('die', 'refuse', isolated)).toMatchObject({
    reason: 'FailurePolicy',
    attempts: 1,
  });
  writeFileSync(file('release'), '');
  await world.reaches(bystander.id, { state: 'succeeded', attempts: 1 });
});

test.each(['spin', 'hang'])(
  'a handler that does nothing but %s fails on time, is killed, and frees its slot',
  async (job) => {
    const { run, journal } = await withModule({ concurrency: 1 });
    // Shorter than a process takes to start, which must not count against it.
    const limits = { activeDeadlineSeconds: 0.5, terminationGracePeriodSeconds: 1 };
    expect(await run(job, null, limits)).toMatchObject({
      state: 'failed',
      reason: 'DeadlineExceeded',
    });
    expect(await run('chat')).toMatchObject({ state: 'succeeded' });
    expect(isRunning(journal()[0].pid)).toBe(false);
  },
);

test('a handler that heeds its signal ends without waiting out the grace period', async () => {
  const { world, journal } = await withModule();
  const { id } = await world.ledger.enqueue('hold', null, {
    ...isolated,
    terminationGracePeriodSeconds: 3600,
  });
  await expect.poll(journal).toHaveLength(1);
  await world.ledger.runs.cancel(id);
  await world.reaches(id, {
    attemptHistory: [{ cause: 'Cancelled', finishedAt: expect.any(String) }],
  });
});

test("a job's own memory limit isolates it, and kills it as OOMKilled", async () => {
  const { run } = await withModule();
  expect(causes(await run('hog', null, { backoffLimit: 0 }))).toEqual(['OOMKilled']);
});

test('a module that no longer loads fails the attempt, and says why', async () => {
  const { run, file } = await withModule();
  writeFileSync(file('handlers.ts'), 'throw new Error("half deployed");');
  const { attemptHistory } = await run('chat', null, { ...isolated, backoffLimit: 0 });
  expect(attemptHistory[0].error).toContain('half deployed');
});

test('a run that demands a process is never run inline', async () => {
  const world = await createWorld();
  await world.startWorker();
  const { id } = await world.ledger.enqueue('work', null, isolated);
  await world.reaches(id, { state: 'waiting', reason: 'Unschedulable', attempts: 0 });
});

test('a subprocess that a handler leaves behind ends with its attempt', async () => {
  const { run } = await withModule();
  const { state, result } = await run('spawn', null, isolated);
  expect([state, typeof result, isRunning(result)]).toEqual(['succeeded', 'number', false]);
});

test("a handler in a process of its own is told its run's group", async () => {
  const handlers = project({ 'group.js': 'export default { group: (run) => [run.group] };' });
  const { run } = await withModule({ handlers: handlers.file('group.js') });
  expect((await run('group', null, { ...isolated, group: 'żółw' })).result).toEqual(['żółw']);
  expect((await run('group', null, isolated)).result).toEqual([null]);
});
