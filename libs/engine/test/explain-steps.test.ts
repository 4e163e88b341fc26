import { describe, expect, test } from 'vitest';
import { NonRetryableError } from '#engine';
import { fail, gate } from '../../../test/support/handlers.js';
import { createStaged, runOnce } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

const many = (length, make) => Array.from({ length }, (_, n) => make(n));
const explained = async (handler, options) => {
  const { run, explain } = await runOnce(handler, options);
  return explain(run.id);
};

test.each([
  [
    (run) => run.step('charge', Date).then(() => run.sleep('cool off', '2d')),
    /^It is sleeping in the step "cool off" until Wed 2027-01-06 00:00:00 UTC \(Sleeping\)\. It has stored 1 step: "charge"\..* and suspended to wait\.$/,
  ],
  [(run) => run.receive(['yes', 'no']), /^It is waiting for the message "yes" or "no", with no/],
  [
    (run) => run.receive('yes', { as: 'again', timeout: '2d' }),
    /^It is waiting in the step "again" for the message "yes", until Wed .*\(WaitingForMessage\)/,
  ],
  [
    (run) => Promise.race([run.sleep('nap', '2d'), run.receive('yes')]),
    /^It has 2 waits.* the message "yes".* sleeping in the step "nap"/,
  ],
  [(run) => run.step('charge', fail), /ended in the step "charge" after \w+ with Error/],
])('explain says where %s is', async (handler, words) => {
  expect(await explained(handler)).toMatch(words);
});

test('explain warns of a deadline that comes before the end of a sleep', async () => {
  const sleepFor = (wait) =>
    explained((run) => run.sleep('a', wait), { activeDeadlineSeconds: 3 * 86_400 });
  expect(await sleepFor('4d')).toContain('still waiting at its deadline, Thu 2027-01-07');
  expect(await sleepFor('2d')).not.toContain('deadline');
});

test('explain stays short, however many steps, waits and children there are', async () => {
  const children = many(300, () => ({ job: 'other', delay: '9d' }));
  const text = await explained(async (run) => {
    await Promise.all(many(100, (n) => run.step(`step ${n}`, Date)));
    await Promise.all([run.children('all', children), ...many(100, (n) => run.receive(`m${n}`))]);
  });
  expect(text).toMatch(/101 waits.* 300 of its 300 children.* and 295 more.* stored 100 steps/);
  expect(text.length).toBeLessThan(1200);
});

test('explain names the step under way, and knows when a wait is over', async () => {
  const world = await createWorld();
  const release = gate();
  const worker = await world.startWorker({
    then: (run) => run.step('slow', () => release.opened).then(() => run.receive('go')),
  });
  const { id } = await world.ledger.enqueue('work');
  const sentences = async () => (await world.ledger.runs.explain(id)).sentences;
  await expect.poll(sentences).toContain('It is in the step "slow".');
  release.open();
  await world.reaches(id, { reason: 'WaitingForMessage' });
  await worker.stop();
  await world.ledger.runs.send(id, 'go');
  expect((await sentences())[0]).toMatch(/no live worker takes the queue "default"\.$/);
});

test('explain says who cancelled a child', async () => {
  const { ledger, clock, add, explain } = await createStaged((run) => {
    if (run.payload === 'fail') throw new NonRetryableError('no luck');
    const failFast = run.payload === 'fast';
    const children = [{ job: 'other' }, { job: 'other' }, { job: 'work', payload: 'fail' }];
    return run.children('all', children, { failFast });
  });
  const [fast, slow] = await add('fast slow');
  await clock.advance(0);
  const under = async (parent) =>
    (await ledger.runs.list({ parent, job: 'other' })).map(({ id }) => id);
  const [alone, withParent] = await under(slow);
  expect(await explain(slow)).toMatch(/2 of its 3 children.*run_.*; 1 ended without success/);
  await ledger.runs.cancel(alone);
  await ledger.runs.cancel(slow);
  expect(await explain(alone)).toContain(`It is a child of ${slow}.`);
  expect(await explain(withParent)).toContain(`with its parent, ${slow}, which ended as cancelled`);
  expect(await explain((await under(fast))[0])).toContain('cancelled it under failFast');
});

describe.each([undefined, 'acme'])('in the group %s, runs that sleep or wait', (group) => {
  test('are no backlog, need no worker, and have not failed', async () => {
    const world = await createWorld({ startAt: '2027-01-01' });
    const { ledger } = world;
    const metrics = await ledger.startMetrics();
    const waits = {
      Sleeping: (run) => run.sleep('a', '9d'),
      WaitingForMessage: (run) => run.receive('a'),
      WaitingForChildren: (run) => run.children('a', [{ job: 'work', delay: '9d' }]),
    };
    const worker = await world.startWorker({ then: (run) => waits[run.payload](run) });
    for (const reason of Object.keys(waits))
      await world.reaches((await ledger.enqueue('work', reason, { group })).id, { reason });
    await worker.stop();
    world.travel('2027-01-05');

    expect(await ledger.overview()).toMatchObject({
      failing: { count: 0 },
      queues: [{ waiting: 0, running: 0, later: 4, ageMs: 0, unserved: [] }],
    });
    expect(
      (await ledger.doctor()).filter(({ check }) => /handlers|waits|damage/.test(check)),
    ).toMatchObject(Array(3).fill({ level: 'ok' }));
    expect(await metrics.text()).not.toMatch(/^cronledger_run_outcomes_total/m);
  });
});
