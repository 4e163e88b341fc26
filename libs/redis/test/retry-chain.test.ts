// A run and its retry share an `idempotencyKey`, so they must not run together. That also holds for
// a run that is made anew under its id after the retry.
import { expect, test } from 'vitest';
import { MINUTE } from '#core';
import { planClaim } from '#engine';
import { claim, finishAndFetch, produce, Store } from '#redis';
import { createWorld, tickId } from '../../../test/support/world.js';
import { worker } from './support/worker.js';

const [START, DUE] = ['2027-01-04T00:59:58Z', '2027-01-04T01:00:00Z'];

const schedule = (payload, more) => ({
  a: { job: 'work', payload, concurrencyPolicy: 'Allow', ...more },
});

/** Each makes a run that is due at `DUE`, or makes it anew with another payload. */
const MAKERS = {
  'a debounced run': async ({ ledger }, payload) =>
    (await ledger.enqueue('work', payload, { debounce: { key: 'k', delay: '2s' } })).id,

  'a start run': async ({ ledger }, payload) => {
    await ledger.schedules.apply(
      schedule(payload, { cron: '@daily', runOnStart: true, startAt: DUE }),
    );
    return (await ledger.runs.list())[0].id;
  },

  'a staged tick': async ({ ledger, home, logger, raw, keys }, payload) => {
    await ledger.schedules.apply(schedule(payload, { cron: '@hourly' }));
    await raw.del(`${keys.base}producer`);
    const { work } = await claim(home, { producer: 'p', leaseMs: MINUTE, limit: 10 });
    await produce(home, work.token, planClaim(work, logger));
    return tickId('a', DUE);
  },
};

test.each(Object.keys(MAKERS))('%s that is made anew waits for its forced retry', async (kind) => {
  const world = await createWorld({ startAt: START });
  world.freeze(START);
  const { home } = await world.open((options) => Store.open(options));
  const turn = async (token, reports) =>
    (await finishAndFetch(home, worker, { queue: 'default', token, reports, slots: 2 })).grants;

  const id = await MAKERS[kind]({ ...world, home }, 'old');
  await world.ledger.runs.retry(id, { force: true });
  await MAKERS[kind]({ ...world, home }, 'new');
  expect(await world.ledger.runs.get(id)).toMatchObject({ payload: 'new' });

  world.freeze(DUE);
  const first = await turn('first', []);
  expect(first).toMatchObject([{ idempotencyKey: id }]);
  const second = await turn('second', [{ task: first[0].task, token: 'first' }]);
  expect(second).toMatchObject([{ idempotencyKey: id }]);
});
