import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineJob } from '#core';
import { createStaged } from '../../../test/support/staged.js';

const work = defineJob('work', {
  result: z.object({ at: z.iso.date().transform((text) => new Date(text)) }),
});

test("a result is what its job's schema makes of it, if the job is given", async () => {
  const { ledger, add, clock } = await createStaged(({ payload }) => ({ at: payload }));
  const [good, bad] = await add('2027-03-01 soon');
  await clock.advance(0);
  const { runs } = ledger;
  expect(await runs.result(work, good)).toEqual({ at: new Date('2027-03-01') });
  expect(await runs.result(defineJob('work'), good, { timeout: '1m' })).toEqual({
    at: '2027-03-01',
  });
  expect(await runs.result(bad)).toEqual({ at: 'soon' });
  await expect(runs.result(work, bad)).rejects.toMatchObject({
    code: 'InvalidInput',
    problems: [{ path: ['result', 'at'] }],
  });
  expect(() => defineJob('work', { result: {} })).toThrow('expected a Standard Schema');
});

test('a handler on the test clock can await a typed result', async () => {
  const { ledger, add, clock } = await createStaged(async ({ payload }) => {
    if (payload === 'inner') return { at: '2027-03-01' };
    const [inner] = await add('inner', { delay: '1m' });
    return (await ledger.runs.result(work, inner)).at.getUTCMonth();
  });
  const [outer] = await add('outer');
  await clock.advance('2m');
  expect(await ledger.runs.result(outer)).toBe(2);
});
