import { existsSync, readFileSync, writeFileSync } from 'node:fs';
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
  expect(await world.output(id)).toEqual([expect.stringContaining('waitForBackground')]);
});

const LONG_WORK = `sh -c 'touch begun; until [ -e release ]; do sleep 0.02; done; echo late; touch done'`;

test.each([
  `nohup ${LONG_WORK} &`,
  `(${LONG_WORK} > /dev/null 2>&1 &); true`,
  ...(process.platform === 'linux' ? [`setsid ${LONG_WORK} &`] : []),
])('with waitForBackground, the run of %s ends when its work is done', async (command) => {
  const { world, id, file } = await start({
    command: `echo $$ > pid; ${command}`,
    waitForBackground: true,
    terminationGracePeriodSeconds: 0,
  });
  await expect.poll(() => existsSync(file('begun'))).toBe(true);
  await expect.poll(() => isRunning(readFileSync(file('pid'), 'utf8'))).toBe(false);
  expect(await world.ledger.runs.get(id)).toMatchObject({ state: 'running' });
  writeFileSync(file('release'), '');
  await world.reaches(id, { state: 'succeeded' });
  expect(existsSync(file('done'))).toBe(true);
  expect(await world.output(id)).toEqual(command.includes('/dev/null') ? [] : ['late']);
});

test('work that is waited for in the background is still cancelled', async () => {
  const { world, id, file, output } = await start({
    command: 'sleep 60 & echo $! > pid; echo up',
    waitForBackground: true,
  });
  await expect.poll(output).toEqual(['up']);
  await world.ledger.runs.cancel(id);
  await world.reaches(id, {
    attemptHistory: [{ cause: 'Cancelled', finishedAt: expect.any(String) }],
  });
  expect(isRunning(readFileSync(file('pid'), 'utf8'))).toBe(false);
});

test('variables that a shell cannot name reach a program as they are', async () => {
  const env = { 'log.level': 'a  $b `c`', "-it's": '"' };
  const { world, id, output } = await start({ command: ['env'], env });
  await world.reaches(id, { state: 'succeeded' });
  expect(output()).toEqual(expect.arrayContaining(['log.level=a  $b `c`', `-it's="`]));
  expect(output().filter((line) => line.startsWith('cronledger_'))).toEqual([]);
});

test('of a flood of output, only the end is kept, and little is logged', async () => {
  const { world, id, output } = await start({
    command: 'head -c 50000000 /dev/zero; yes | head -n 5000000; seq 3',
  });
  await world.reaches(id, { state: 'succeeded' });
  const kept = await world.output(id);
  expect(kept.slice(-4)).toEqual(['y', '1', '2', '3']);
  expect(
    await world.raw.memory('USAGE', `${world.keys.base}output:1:${id}`, 'SAMPLES', 0),
  ).toBeLessThan(200_000);
  expect(output().join('').length).toBeLessThan(300_000);
});

test.each([
  ['FailJob', 42, { state: 'failed', reason: 'FailurePolicy', attempts: 1 }],
  ['Ignore', 7, { state: 'succeeded', attempts: 4 }],
  ['Count', 1, { state: 'failed', reason: 'BackoffLimitExceeded', attempts: 2 }],
])('failurePolicy: the first rule that matches says %s', async (_, code, outcome) => {
  const rules = [
    { action: 'Ignore', onExitCodes: { operator: 'In', values: [7] } },
    { action: 'FailJob', onExitCodes: { operator: 'NotIn', values: [1] } },
  ];
  const command = `[ $CRONLEDGER_ATTEMPT = 4 ] || exit ${code}`;
  const { world, id } = await start({
    command,
    failurePolicy: { rules },
    backoffLimit: 1,
    backoff: { seconds: 0 },
  });
  await world.reaches(id, outcome);
});

test('attemptTimeoutSeconds ends one attempt, which is retried whatever its exit code', async () => {
  const { world, id } = await start({
    command: '[ $CRONLEDGER_ATTEMPT = 2 ] || exec sleep 60',
    attemptTimeoutSeconds: 1,
    failurePolicy: [{ action: 'FailJob', onExitCodes: [143] }],
    backoffLimit: 1,
    backoff: { seconds: 0 },
  });
  await world.reaches(id, {
    state: 'succeeded',
    attemptHistory: [{ cause: 'Timeout', exitCode: 143 }, { cause: null }],
  });
});

test('a group past its memory limit is killed as OOMKilled', async () => {
  const hog = 'const held = Buffer.alloc(80e6, 1); setInterval(() => held, 1000)';
  // Each of the two would fit alone.
  const command = `for n in 1 2; do "${process.execPath}" -e "${hog}" & done; wait`;
  const { world, id } = await start({ command, resources: { limits: { memory: '140Mi' } } });
  await world.reaches(id, {
    state: 'failed',
    attemptHistory: [{ cause: 'OOMKilled', exitCode: 137 }],
  });
});
