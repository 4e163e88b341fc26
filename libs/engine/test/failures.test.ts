import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';

async function failWith(world, messages, job = 'work') {
  const throws = ({ payload }) => Promise.reject(new Error(payload));
  const worker = await world.startWorker({ handlers: { [job]: throws } });
  const runs = await Promise.all(
    messages.map((text, n) => world.ledger.enqueue(job, text, { backoffLimit: 0, group: `g${n}` })),
  );
  for (const { id } of runs) await world.reaches(id, { state: 'failed' });
  await worker.stop();
  return runs;
}

test.each([1, 3])('failures are gathered by error, in %i partitions', async (partitions) => {
  const world = await createWorld({ partitions });
  const { jobs, runs } = world.ledger;
  const [first] = await failWith(world, [
    ...[7, 1042, 'a-9f3'].map((id) => `order ${id} was not found in shard 2`),
    ...[7, 8].map((id) => `order ${id} is locked`),
    'connect ECONNREFUSED 10.0.0.5:5432\nwith more to say',
  ]);
  await failWith(world, ['not this job'], 'other');
  await runs.retry(first.id);

  const failures = await jobs.failures({ job: 'work' });
  expect(failures).toMatchObject({
    since: null,
    examined: 6,
    more: false,
    errors: [
      { message: 'Error: order … was not found in shard 2', count: 3, retried: 1 },
      { message: 'Error: order … is locked', error: 'is locked', count: 2, retried: 0 },
      { message: 'Error: connect ECONNREFUSED 10.0.0.5:5432', count: 1 },
    ],
  });
  for (const { error, count, latest } of failures.errors) {
    const found = await runs.list({ error });
    expect(found).toHaveLength(count);
    expect(found.map(({ id }) => id)).toContain(latest);
  }
  expect(await jobs.failures({ limit: 6 })).toMatchObject({ examined: 6, more: true });
  expect(await jobs.failures({ limit: 7 })).toMatchObject({ examined: 7, more: false });
});

test('errors that no text tells from others are kept apart', async () => {
  const world = await createWorld();
  await failWith(world, ['row 1', 'row 2', 'row is missing']);
  const { errors } = await world.ledger.jobs.failures();
  expect(errors.map(({ error }) => error).sort()).toEqual(
    ['row 1', 'row 2', 'row is missing'].map((text) => `Error: ${text}`),
  );
});

test('failures go by when they ended, and one with no error shows its reason', async () => {
  const world = await createWorld({ startAt: '2027-01-04T08:00:00Z' });
  const { jobs } = world.ledger;
  await failWith(world, ['long ago']);
  world.travel('2027-01-04T12:00:00Z');
  const { id } = await world.ledger.enqueue('work', null, { backoffLimit: 0 });
  await world.startWorker({ then: () => Promise.reject('') });
  await world.reaches(id, { state: 'failed' });

  expect(await jobs.failures({ since: '1h' })).toMatchObject({
    since: expect.stringMatching(/^2027-01-04T11:00/),
    errors: [{ message: 'BackoffLimitExceeded', error: null, latest: id }],
  });
  await expect(jobs.failures({ limit: 1001 })).rejects.toThrow(/limit/);
  await expect(jobs.failures({ since: 'soon' })).rejects.toThrow(/since/);
});
