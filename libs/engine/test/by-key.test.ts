import { expect, test } from 'vitest';
import { defineJob, HOUR } from '#core';
import { createWorld } from '../../../test/support/world.js';

test.each([1, 4])('a key finds its run while it lasts, in %i partitions', async (partitions) => {
  const { ledger, travel } = await createWorld({ startAt: '2027-01-04T00:00Z', partitions });
  const { runs } = ledger;
  for (const [key, group] of [['a'], ['b:c'], ['*', 'acme'], ['d', 'zenith']]) {
    const { id } = await ledger.enqueue('work', key, { key, group, keyTtl: '1h' });
    expect(await runs.byKey('work', key)).toEqual(await runs.get(id));
  }
  await runs.cancel((await runs.byKey('work', 'a')).id);
  expect(await runs.byKey(defineJob('work'), 'a')).toMatchObject({ state: 'cancelled' });
  expect(await runs.byKey('work:b', 'c')).toBeNull();
  expect(await runs.byKey('work', 'other')).toBeNull();
  await expect(runs.byKey('work', '')).rejects.toThrow('key: expected a key of 1 to 1000');

  travel(HOUR);
  expect(await runs.byKey('work', 'a')).toBeNull();
});
