// A group's slot is free when the work has really ended, which may be long after its run has.
import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { gate, hang } from '../../../test/support/handlers.js';
import { project } from '../../../test/support/journal.js';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const A = { group: 'a' };
const LEASE_MS = 600_000;
const NO_GRACE = { ...A, terminationGracePeriodSeconds: 0 };

async function limited(perGroup = { concurrency: 1 }) {
  const world = await createWorld({ startAt: '2027-01-04T00:00Z' });
  await world.ledger.queues.limits('default', { perGroup });
  return world;
}

/** Cancels a run whose inline handler goes on until `until` resolves, with another behind it. */
async function overrun(world, until, options = NO_GRACE) {
  const { ledger } = world;
  const worker = await world.startWorker({
    leaseSeconds: LEASE_MS / 1000,
    then: ({ payload }) => payload && until,
  });
  const stuck = await ledger.enqueue('work', true, options);
  const next = await ledger.enqueue('work', false, A);
  await world.reaches(stuck.id, { state: 'running' });
  await ledger.runs.cancel(stuck.id);
  await world.reaches(stuck.id, { attemptHistory: [{ finishedAt: expect.any(String) }] });
  return { worker, stuck: stuck.id, next: next.id };
}

/** A worker has looked for work since, and has left this run waiting. */
async function expectHeld(world, id) {
  const probe = await world.ledger.enqueue('work', false, { group: 'b' });
  await world.reaches(probe.id, { state: 'succeeded' });
  expect(await world.ledger.runs.get(id)).toMatchObject({ reason: 'GroupLimit', attempts: 0 });
}

const groupKeys = async (world) => (await world.storedKeys()).filter((key) => /^group/.test(key));

test.each([NO_GRACE, A])(
  'an inline handler that ignores its signal keeps its slot until it returns: %j',
  async (options) => {
    const world = await limited();
    const { opened, open } = gate();
    const { stuck, next } = await overrun(world, opened, options);
    const leaseEnd = async () =>
      Number(await world.raw.zscore(`${world.keys.base}group-expiry`, 'default:a'));
    for (let step = 0; step < 2; step++) {
      world.travel(0.6 * LEASE_MS);
      const renewedTo = world.now() + LEASE_MS;
      await expect.poll(leaseEnd).toBeGreaterThanOrEqual(renewedTo);
    }
    await expectHeld(world, next);
    expect((await world.ledger.runs.explain(next)).sentences.join(' ')).toContain(
      `A slot is kept for ${stuck}, whose handler ignored its signal`,
    );
    open();
    await world.reaches(next, { state: 'succeeded' });
    expect(await groupKeys(world)).toEqual([]);
  },
);

test('the slot is not leaked if that worker goes', async () => {
  const world = await limited();
  const { worker, next } = await overrun(world, hang());
  await worker.stop();
  await world.startWorker();
  await expectHeld(world, next);
  world.travel(LEASE_MS);
  await world.reaches(next, { state: 'succeeded' });
  expect(await groupKeys(world)).toEqual([]);
});

test('an ordered group goes on without it', async () => {
  const world = await limited({ ordered: true });
  const { next } = await overrun(world, hang());
  await world.reaches(next, { state: 'succeeded' });
});

test('on the test clock too, its own retry waits for it', async () => {
  const { opened, open } = gate();
  const then = ({ attempt }, clock) => attempt === 1 && clock.sleep('1h').catch(() => opened);
  const { ledger, add, clock, starts, reasonOf } = await createStaged(then, { patience: 100 });
  await ledger.queues.limits('default', { perGroup: { concurrency: 1 } });
  const [id] = await add('x', { ...A, attemptTimeoutSeconds: 5 });
  await clock.advance('1m');
  expect(await reasonOf(id)).toBe('GroupLimit');
  open();
  await expect.poll(() => clock.advance(0).then(() => starts)).toEqual(['x@0', 'x@60']);
});

const SLOW_TO_DIE = `
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
export default {
  work() {},
  async slow(run) {
    run.log('started');
    await once(run.signal, 'abort');
    run.log('stopping');
    while (!existsSync(run.payload)) await sleep(20);
  },
};`;

test.each([
  [
    'a command',
    (file) => ({
      command: `trap 'echo stopping' TERM; echo started; until [ -e '${file}' ]; do sleep 0.05; done`,
    }),
  ],
  ['an isolated handler', (payload) => ({ job: 'slow', payload, isolation: 'process' })],
])('%s that is cancelled keeps its slot until it has died', async (_, workOf) => {
  const world = await limited();
  const { file } = project({ 'h.js': SLOW_TO_DIE });
  await world.ledger.schedules.apply({}, { jobs: { slow: { ...workOf(file('die')), ...A } } });
  const [{ id }] = await world.runs('slow');
  await world.startWorker({ handlers: file('h.js'), allowCommands: true });
  const letDie = () => writeFileSync(file('die'), '');
  onTestFinished(letDie);
  await expect.poll(() => world.output(id)).toContain('started');
  const next = await world.ledger.enqueue('work', false, A);
  await world.ledger.runs.cancel(id);
  await expect.poll(() => world.output(id)).toContain('stopping');
  await expectHeld(world, next.id);
  letDie();
  await world.reaches(next.id, { state: 'succeeded' });
});
