import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { cluster } from '../support/cluster.js';
import { isRunning } from '../support/processes.js';

const STUBBORN = `trap 'touch terminated' TERM; (trap '' TERM; exec sleep 60) & echo $$ $! > pids; echo up; wait; wait`;

/** A worker running a spinning handler, and a command whose grandchild ignores SIGTERM. */
async function busyWorker(options, ...flags) {
  const parts = await cluster();
  const { world, file, journal } = parts;
  const worker = await parts.startWorker('--allow-commands', '--log-level', 'debug', ...flags);
  const spin = await world.ledger.enqueue('spin', null, { isolation: 'process', backoffLimit: 0 });
  await expect.poll(journal).toHaveLength(1);
  await world.ledger.schedules.apply(
    {},
    { jobs: { a: { command: STUBBORN, backoffLimit: 0, ...options } } },
  );
  const { run: id } = await worker.logged('^up$');
  const group = readFileSync(file('pids'), 'utf8').trim().split(' ');
  const alive = (pids = [...group, journal()[0].pid]) => pids.filter(isRunning).length;
  expect(alive()).toBe(3);
  return { ...parts, worker, id, spin, group, alive };
}

test('children and commands die with a worker that is killed, even after its watchdog was', async () => {
  const { worker, alive } = await busyWorker({}, '--lease-seconds', '3600');
  const watchdogs = () => worker.logs().flatMap(({ watchdogPid }) => watchdogPid ?? []);
  process.kill(watchdogs()[0], 'SIGKILL');
  await expect.poll(watchdogs).toHaveLength(2);
  worker.signal('SIGKILL');
  await expect.poll(alive).toBe(0);
  await expect.poll(() => isRunning(watchdogs()[1])).toBe(false);
});

test('those of a frozen worker are dead by the time that its lease is given away', async () => {
  const { world, worker, id, spin, alive } = await busyWorker({}, '--lease-seconds', '5');
  await world.ledger.startProducer();
  worker.signal('SIGSTOP');
  for (const run of [id, spin.id])
    await world.reaches(run, { state: 'failed', attemptHistory: [{ cause: 'WorkerLost' }] });
  expect(alive()).toBe(0);

  worker.signal('SIGCONT');
  await world.reaches((await world.ledger.enqueue('chat', null, { isolation: 'process' })).id, {
    state: 'succeeded',
  });
});

test('with its worker frozen, a run still fails at its deadline, and is signalled and killed', async () => {
  const limits = { activeDeadlineSeconds: 3, terminationGracePeriodSeconds: 1 };
  const { world, worker, id, group, alive, file } = await busyWorker(
    limits,
    '--lease-seconds',
    '3600',
  );
  worker.signal('SIGSTOP');
  await world.ledger.startProducer();
  await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded' });
  await expect.poll(() => alive(group)).toBe(0);
  expect(existsSync(file('terminated'))).toBe(true);
});

test('a deadline runs out during a back-off wait, after the worker has been killed', async () => {
  const { world, startWorker } = await cluster();
  const worker = await startWorker('--allow-commands');
  await world.ledger.schedules.apply(
    {},
    { jobs: { a: { command: 'exit 1', activeDeadlineSeconds: 3 } } },
  );
  const [{ id }] = await world.runs('a');
  await world.reaches(id, { reason: 'Backoff' });
  await worker.stop('SIGKILL');
  await world.ledger.startProducer();
  await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded', attempts: 1 });
});
