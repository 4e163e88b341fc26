import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { isRunning } from '../../../test/support/processes.js';
import { scratchFolder } from '../../../test/support/scratch.js';
import { createWorld } from '../../../test/support/world.js';

afterEach(() => vi.unstubAllEnvs());

async function start(fields, allowCommands = true) {
  const world = await createWorld();
  const workingDir = scratchFolder();
  vi.stubEnv('QUEUE_STORE', world.redis);
  await world.ledger.schedules.apply({
    a: { runOnStart: true, backoffLimit: 0, workingDir, ...fields },
  });
  const [{ id }] = await world.runs('a');
  await world.startWorker({ allowCommands });
  const output = () => world.logs.filter(({ stream }) => stream).map(({ message }) => message);
  return { world, id, output, file: (name) => join(workingDir, name) };
}

test('a command gets its input, folder, variables and run, but no credentials', async () => {
  vi.stubEnv('REDIS_URL', 'redis://:secret@elsewhere.invalid');
  vi.stubEnv('CRONLEDGER_TOKEN', 'token');
  const { world, id, file } = await start({
    command: 'cat > input; env > env',
    stdin: 'in',
    env: { A: 'b c' },
  });
  const { scheduledAt } = await world.reaches(id, { state: 'succeeded' });

  expect(readFileSync(file('input'), 'utf8')).toBe('in');
  const env = readFileSync(file('env'), 'utf8').split('\n');
  expect(env.filter((line) => /^(A=|CRONLEDGER_|REDIS_URL|QUEUE_STORE)/.test(line)).sort()).toEqual(
    [
      'A=b c',
      'CRONLEDGER_ATTEMPT=1',
      `CRONLEDGER_RUN_ID=${id}`,
      `CRONLEDGER_SCHEDULED_AT=${scheduledAt}`,
    ],
  );
});

test('an argument list reaches no shell', async () => {
  const { world, id, output } = await start({ command: ['echo', '$HOME; `id`'] });
  await world.reaches(id, { state: 'succeeded' });
  expect(output()).toEqual(['$HOME; `id`']);
});

test('without allowCommands it waits, and nothing is executed', async () => {
  const { world, id, file } = await start({ command: 'touch ran' }, false);
  await world.reaches(id, { state: 'waiting', reason: 'NotAllowed', attempts: 0 });
  expect(existsSync(file('ran'))).toBe(false);
});

test('a secret reaches the command, but neither the log nor the ledger', async () => {
  vi.stubEnv('DB_PASSWORD', 'hunter2');
  const { world, id, output, file } = await start({
    command: 'echo $P > seen; printf hun >&2; sleep 0.1; echo ter2 refused >&2; exit 3',
    env: { P: { fromEnv: 'DB_PASSWORD' } },
  });
  const run = await world.reaches(id, { state: 'failed' });
  expect(readFileSync(file('seen'), 'utf8')).toBe('hunter2\n');
  expect(run.attemptHistory).toMatchObject([
    { cause: 'ExitCode', exitCode: 3, error: 'exit code 3: ******* refused' },
  ]);
  expect(output()).toEqual(['******* refused']);
});

test.each([
  [{ command: ['no-such-program'] }, 'cannot start "no-such-program": no such program'],
  [{ command: ['/etc/passwd'] }, 'not executable'],
  [
    { command: 'true', workingDir: '/no/such/folder' },
    'workingDir "/no/such/folder" does not exist',
  ],
  [{ command: 'true', env: { A: { fromEnv: 'NOT_SET' } } }, "not set in the worker's environment"],
  [{ command: 'true', env: { A: { fromEnv: 'QUEUE_STORE' } } }, "worker's own credentials"],
  [{ command: 'kill -SEGV $$' }, 'killed by SIGSEGV'],
])('%j says why it failed', async (fields, why) => {
  const { world, id } = await start(fields);
  const run = await world.reaches(id, { state: 'failed', reason: 'BackoffLimitExceeded' });
  expect(run.attemptHistory[0].error).toContain(why);
});

test('at the deadline the group gets SIGTERM, and what ignores it gets SIGKILL', async () => {
  const { world, id, file } = await start({
    command: `trap 'touch terminated; exit 0' TERM; (trap '' TERM; exec sleep 60) & echo $! > pid; wait`,
    activeDeadlineSeconds: 2,
    terminationGracePeriodSeconds: 1,
  });
  await world.reaches(id, { state: 'failed', reason: 'DeadlineExceeded' });
  await expect.poll(() => isRunning(readFileSync(file('pid'), 'utf8'))).toBe(false);
  expect(existsSync(file('terminated'))).toBe(true);
});

test('what a command leaves in the background ends with it', async () => {
  const { world, id, file } = await start({ command: 'sleep 60 & echo $! > pid' });
  await world.reaches(id, { state: 'succeeded' });
  expect(isRunning(readFileSync(file('pid'), 'utf8'))).toBe(false);
});

test('a flood of output is cut short in the log', async () => {
  const { world, id, output } = await start({
    command: 'head -c 30000000 /dev/zero; yes | head -n 1000000',
  });
  await world.reaches(id, { state: 'succeeded' });
  expect(output().join('').length).toBeLessThan(300_000);
  expect(
    world.logs.filter(({ message }) => message === 'further output is not logged'),
  ).toHaveLength(1);
});
