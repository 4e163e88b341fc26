// A tick that is alone is spared the lock. That must not let a later run start beside it.
import { expect, test } from 'vitest';
import { MINUTE } from '#core';
import { planClaim } from '#engine';
import { claim, finishAndFetch, produce } from '#redis';
import { emptyLedger } from './support/failures.js';
import { worker } from './support/worker.js';

const STAGES = {
  'makes its first attempt': () => [],
  'backs off': ({ task, token }) => [{ task, token, cause: 'Error' }],
};

test.each(Object.keys(STAGES))('a run waits for a tick that was alone and %s', async (stage) => {
  const world = await emptyLedger();
  const { ledger, home, logger } = world;
  const turn = async (token, reports) =>
    (await finishAndFetch(home, worker, { queue: 'default', token, reports, slots: 2 })).grants;
  await ledger.schedules.apply({ a: { cron: '@hourly', job: 'work' } });
  world.freeze('2027-01-04T01:00Z');
  const { work } = await claim(home, { producer: 'p', leaseMs: MINUTE, limit: 10 });
  await produce(home, work.token, planClaim(work, logger));
  const [first] = await turn('first', []);
  await turn('second', STAGES[stage](first));

  const { id } = await ledger.schedules.trigger('a');
  expect(await turn('third', [])).toEqual([]);
  expect(await ledger.runs.get(id)).toMatchObject({ state: 'waiting', reason: 'AlreadyActive' });

  await ledger.runs.cancel(first.id);
  const next = await turn('fourth', [{ task: first.task, token: first.token }]);
  expect(next).toMatchObject([{ id }]);
});
