// Lives through the guide's story, with its own code.
import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { handlers, schedule } from '../../examples/pipeline.js';
import { fail } from '../support/handlers.js';
import { createStaged } from '../support/staged.js';
import { blocksOf, withoutIndents } from './blocks.js';

test("the guide's code is the example's", () => {
  const example = withoutIndents(readFileSync('examples/pipeline.ts', 'utf8'));
  const blocks = blocksOf('docs/guides/pipelines.md', 'ts');
  expect(blocks).not.toEqual([]);
  for (const block of blocks) expect(example).toContain(withoutIndents(block).replace(/;$/, ''));
});

test('three nights: one that goes well, one with a failed receipt, and one with a failed extract', async () => {
  const [broken, summaries] = [new Set(), []];
  const services = {
    exportUsage: (file) => (broken.has('extract') ? fail() : { file, tenants: ['acme', 'globex'] }),
    charge: vi.fn(() => 100),
    mail: (to, text) => (broken.has(to) ? fail() : to === 'finance' && summaries.push(text)),
  };
  const { ledger, clock } = await createStaged(undefined, { handlers: handlers(services) });
  const latest = async (name) => (await ledger.runs.list({ schedule: name }))[0];
  await schedule(ledger);
  await clock.advance('1d');
  expect(summaries).toEqual(['200 cents; failed: none']);

  broken.add('globex');
  await clock.advance('1d');
  expect(summaries[1]).toBe('100 cents; failed: globex');
  broken.clear();
  const { id: parent } = await latest('billing');
  await ledger.runs.retryAll({ parent });
  await clock.advance(0);
  expect(await ledger.runs.list({ parent, state: 'succeeded' })).toHaveLength(2);
  expect(services.charge).toHaveBeenCalledTimes(4);

  broken.add('extract');
  await clock.advance('1d');
  expect(await latest('summary')).toMatchObject({ state: 'skipped', reason: 'UpstreamFailed' });
  broken.clear();
  await ledger.runs.retry((await latest('extract')).id, { downstream: true });
  await clock.advance(0);
  expect(summaries.slice(2)).toEqual(['200 cents; failed: none']);
});
