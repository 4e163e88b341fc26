import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';

test('upsert says how it read an expression that is shaped like another dialect', async () => {
  const { ledger } = await createWorld();
  const { notices } = await ledger.schedules.upsert('a', { cron: '20 7 3 * ? *', job: 'work' });
  expect(notices).toEqual([expect.stringMatching(/At 03:07:20.*AWS/)]);
});
