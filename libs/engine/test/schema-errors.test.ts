import * as v from 'valibot';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { defineJob, handle } from '#engine';
import { causes } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';

// A rejection that is left unhandled fails the whole suite.
const SCHEMAS = {
  'a refinement of zod': (check) => z.string().refine(async () => check()),
  'a transform of zod': (check) => z.string().transform(async (text) => check() && text),
  'a synchronous refinement of zod': (check) => z.string().refine(check),
  'a refinement of zod/mini': (check) => mini.string().check(mini.refine(async () => check())),
  'a check of valibot': (check) =>
    v.pipeAsync(
      v.string(),
      v.checkAsync(async () => check()),
    ),
};

const refuseConnection = () => {
  throw new Error('connection refused');
};

test.each(Object.entries(SCHEMAS))('%s that throws is a failed attempt', async (_, schemaOf) => {
  const world = await createWorld();
  let checks = 0;
  const job = defineJob('work', { payload: schemaOf(() => ++checks > 1 || refuseConnection()) });
  await world.startWorker({ handlers: [handle(job, ({ payload }) => payload)] });
  const { id } = await world.ledger.enqueue('work', 'a', { backoff: { seconds: 0 } });

  const run = await world.reaches(id, { state: 'succeeded', result: 'a' });
  expect([causes(run), checks]).toEqual([['Error', null], 2]);
  expect(run.attemptHistory[0].error).toMatch(/^Error: connection refused/);
});

test.each(Object.entries(SCHEMAS))(
  '%s that throws is the error of enqueue',
  async (_, schemaOf) => {
    const world = await createWorld();
    const job = defineJob('work', { payload: schemaOf(refuseConnection) });
    await expect(world.ledger.enqueue(job, 'a')).rejects.toThrow(/^connection refused$/);
    expect(await world.runs()).toEqual([]);
  },
);
