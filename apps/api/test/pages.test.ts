import { expect, test } from 'vitest';
import { serve } from './serve.js';

const LARGE = 'x'.repeat(1_000_000);

async function pagesOf(call, path) {
  const pages = [];
  for (let query = ''; query !== null;) {
    const { body } = await call(`GET ${path}${query}`);
    expect(JSON.stringify(body).length).toBeLessThan(4.2 * 1024 * 1024);
    pages.push(body.items);
    query = body.nextCursor && `?cursor=${body.nextCursor}`;
  }
  return pages;
}

test('pages of large runs are bounded in bytes, and give each run once', async () => {
  const { world, call } = await serve();
  const runs = await world.ledger.enqueueMany(Array(10).fill({ job: 'work', payload: LARGE }));
  const pages = await pagesOf(call, '/v1/runs');
  expect(pages.map(({ length }) => length)).toEqual([4, 4, 2]);
  const idsOf = (items) => items.map(({ id }) => id).sort();
  expect(idsOf(pages.flat())).toEqual(idsOf(runs));
  expect(await world.ledger.runs.list()).toHaveLength(10);
});

test('so are pages of large schedules', async () => {
  const { world, call } = await serve();
  const names = [...'abcdefghij'];
  const definition = { cron: '@daily', job: 'work', payload: LARGE };
  await world.ledger.schedules.apply(Object.fromEntries(names.map((name) => [name, definition])));
  const pages = await pagesOf(call, '/v1/schedules');
  expect(pages.map(({ length }) => length)).toEqual([4, 4, 2]);
  expect(pages.flat().map(({ name }) => name)).toEqual(names);
});
