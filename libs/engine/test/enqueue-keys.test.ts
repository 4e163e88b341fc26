import { expect, test } from 'vitest';
import { DAY, HOUR } from '#core';
import { fail } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

const START = '2027-01-04T00:00Z';

const lifetimeOf = ({ raw, keys }) => raw.pttl(`${keys.base}key:4:work:k`);

test.each([
  ['is delayed', { delay: '3d' }],
  ['is set for a later time', { at: '2027-02-01T00:00Z' }],
  ['has no worker', { queue: 'unserved' }],
  ['is backing off', { backoff: { seconds: (3 * DAY) / 1000 } }],
])('a key outlasts its day while its run %s', async (_, options) => {
  const world = await createWorld({ startAt: START });
  await world.startWorker({ then: fail });
  const enqueue = () => world.ledger.enqueue('work', null, { key: 'k', ...options });
  const first = await enqueue();
  if (options.backoff) await world.reaches(first.id, { reason: 'Backoff' });
  // Redis would expire it by its own clock, which this test does not move.
  expect(await lifetimeOf(world)).toBe(-1);

  world.travel(25 * HOUR);
  expect(await enqueue()).toEqual({ id: first.id, created: false });
  await world.ledger.runs.cancel(first.id);
  expect(await lifetimeOf(world)).toBe(-2);
  expect(await enqueue()).toMatchObject({ created: true });
});

test('the key of a run that ends sooner lasts a day from the enqueue', async () => {
  const world = await createWorld({ startAt: START });
  world.freeze(START);
  const { id } = await world.ledger.enqueue('work', null, { key: 'k' });
  world.freeze('2027-01-04T20:00Z');
  await world.ledger.runs.cancel(id);
  expect(Math.ceil((await lifetimeOf(world)) / HOUR)).toBe(4);
  expect(await world.ledger.enqueue('work', null, { key: 'k' })).toEqual({ id, created: false });
});

test('a keyTtl that is given holds exactly, though the run is still open', async () => {
  const world = await createWorld({ startAt: START });
  const enqueue = () => world.ledger.enqueue('work', null, { key: 'k', keyTtl: '1h', delay: '3d' });
  await enqueue();
  world.travel(HOUR);
  expect(await enqueue()).toMatchObject({ created: true });
});
