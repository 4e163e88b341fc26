import { setImmediate as turn } from 'node:timers/promises';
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

const reject = async () => refuseConnection();
const later = (then) => () => turn().then(then);
const pair = (a) => z.object({ a, b: z.string().transform(refuseConnection) });
const twice = z.string().refine(reject).refine(reject);

test.each([
  ['beside a field that throws', pair(z.string().refine(reject))],
  ['later than a field that throws', pair(z.string().refine(later(reject)))],
  ['after another that rejects', z.object({ a: twice })],
  ['while another is awaited', z.object({ a: z.string().refine(later(Boolean)).refine(reject) })],
  ['deep in a schema', z.record(z.string(), z.union([z.number(), twice.optional()]))],
  ['added by superRefine', z.object({ a: z.string().superRefine(reject).superRefine(reject) })],
  ['after a transform', z.object({ a: z.string().transform(later(String)).pipe(twice) })],
  ['once the schema has failed', pair(z.string().transform(later(String)).pipe(twice))],
])('a check that rejects %s is a failed attempt, and no more', async (_, payload) => {
  const world = await createWorld();
  const job = defineJob('work', { payload });
  const given = { a: 'x', b: 'y' };
  await expect(world.ledger.enqueue(job, given)).rejects.toThrow(/^connection refused$/);
  await world.startWorker({ handlers: [handle(job, () => null)] });
  const { id } = await world.ledger.enqueue('work', given, { backoffLimit: 0 });
  const error = expect.stringMatching(/^Error: connection refused/);
  await world.reaches(id, { state: 'failed', attemptHistory: [{ cause: 'Error', error }] });
});
