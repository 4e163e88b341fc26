// Shows that the checker notices when the lease no longer fences a step's write.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { SILENT } from '#core';
import { connect } from '#engine';
import { mainOf, startNode } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { single } from '../support/topologies.js';
import { checkSteps } from './step-checker.js';
import { JOURNALED } from './step-workload.js';
import { PATIENT } from './workload.js';

// The first attempt stops its own process, which no signal from outside could do at just that point.
const HANDLERS = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
${JOURNALED}
export default {
  pay: (run) =>
    journaled(run).step('charge', async () => {
      if (run.attempt === 1) process.kill(process.pid, 'SIGSTOP');
      else while (!existsSync('go')) await sleep(20);
    }),
};`;

/** Loaded before a worker, it changes the script's text in that process alone. */
const REMOVE_FENCE = `
import { LUA_FILES } from '${pathToFileURL(resolve('dist/libs/redis/src/scripts/lua-files.js'))}';
const [path, fence] = ['commands/store-steps.lua', 'task.lease and task.lease.token == write.token and '];
if (!LUA_FILES[path].includes(fence)) throw new Error('the fence has changed, so this test must too');
LUA_FILES[path] = LUA_FILES[path].replace(fence, '');`;

/** A worker is frozen in a step until another has called it too. The frozen one then writes first. */
async function freezeInStep(nodeFlags) {
  const { url, servers } = await single();
  const cwd = scratchFolder({ 'handlers.mjs': HANDLERS, 'unfence.mjs': REMOVE_FENCE, steps: '' });
  const ledger = await connect({ redis: url, logger: SILENT });
  onTestFinished(() => ledger.close());
  const flags = ['--handlers', 'handlers.mjs', '--lease-seconds', '2', '--redis', url];
  const startWorker = () => startNode([...nodeFlags, mainOf('worker'), ...flags], { cwd });
  const entries = () =>
    readFileSync(join(cwd, 'steps'), 'utf8').split('\n').slice(0, -1).map(JSON.parse);

  const frozen = startWorker();
  const { id } = await ledger.enqueue('pay', null, { ...PATIENT, isolation: 'inline' });
  await expect.poll(() => entries()[0] ?? frozen.stderr).toMatchObject({ attempt: 1 });
  startWorker();
  await expect.poll(() => entries().length).toBeGreaterThan(1);

  // The write must have reached Redis, or the fence would be credited with what it had not done.
  const monitor = await servers[0].admin.monitor();
  onTestFinished(() => monitor.disconnect());
  let written = false;
  monitor.on('monitor', (_, args) => (written ||= args.join().includes('"id":"0:charge"')));
  frozen.signal('SIGCONT');
  await expect.poll(() => written).toBe(true);
  writeFileSync(join(cwd, 'go'), '');

  await ledger.runs.result(id);
  const [runs, steps] = [[await ledger.runs.get(id)], new Map([[id, await ledger.runs.steps(id)]])];
  return checkSteps({ entries: entries(), runs, steps, sent: new Map() });
}

test('without the fence, the checker finds a stored step that was called again', async () => {
  expect(await freezeInStep(['--import', './unfence.mjs'])).toContainEqual(
    expect.stringMatching(/charge that was called by attempt 2, though attempt 1 has stored it/),
  );
});

test('with the fence, the same freeze leaves nothing to find', async () => {
  expect(await freezeInStep([])).toEqual([]);
});
