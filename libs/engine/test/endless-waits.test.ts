import { expect, test } from 'vitest';
import { createStaged } from '../../../test/support/staged.js';
import { createWorld } from '../../../test/support/world.js';

/** Makes the children that its payload lists, if it has one. */
const tree = (run) => run.payload && run.children('all', run.payload);
const child = (options, ...children) => ({
  job: 'work',
  payload: children.length > 0 ? children : null,
  ...options,
});
const findings = async (ledger) => (await ledger.doctor()).filter(({ check }) => check === 'waits');

const group = { group: 'g' };
const debounce = { debounce: { key: 'k', delay: '1s' } };

test.each([
  ['behind its parent', child(group, child(group), child(group)), 'ordered group behind'],
  ['behind an ancestor', child(group, child({}, child(group))), 'ordered group behind'],
  ["with its parent's key", child({ key: 'k' }, child({ key: 'k' })), 'waits for itself'],
  ["with an ancestor's key", child({ key: 'k' }, child({}, child({ key: 'k' }))), 'its child'],
  ["with its parent's debounce key", child(debounce, child(debounce)), 'debounce key'],
])('doctor finds a child %s, and its advice ends the wait', async (_, root, words) => {
  const { ledger, clock } = await createStaged(tree);
  await ledger.queues.limits('default', { perGroup: { ordered: true } });
  const [{ id }] = await ledger.enqueueMany([root]);
  await clock.advance('1m');
  const found = await findings(ledger);
  expect(found).toMatchObject([{ level: 'problem', message: expect.stringContaining(words) }]);
  expect(found[0].message).toContain(id);

  await ledger.runs.cancel(/cancel (\w+)/.exec(found[0].fix)[1]);
  await clock.advance('1m');
  expect(await findings(ledger)).toMatchObject([{ level: 'ok' }]);
  expect(await ledger.runs.list({ state: 'waiting' })).toEqual([]);
});

test("a child that waits for its parent's slot, or behind a sleeper, is no finding", async () => {
  const { ledger, clock } = await createStaged((run) => tree(run) ?? run.sleep('a', '1d'));
  await ledger.groups.limits('default', 'g', { concurrency: 1 });
  await ledger.groups.limits('default', 'ordered', { ordered: true });
  const ordered = child({ group: 'ordered' });
  await ledger.enqueueMany([child(group, child(group), ordered, ordered)]);
  await clock.advance('1m');
  expect(await findings(ledger)).toMatchObject([{ level: 'ok' }]);
});

test('doctor finds two parents whose children are behind each other, across partitions', async () => {
  const world = await createWorld({ partitions: 4 });
  const { ledger } = world;
  await ledger.queues.limits('default', { perGroup: { ordered: true } });
  const groups = [{ group: 'g0' }, { group: 'g1' }];
  const parents = await ledger.enqueueMany(
    groups.map((own, n) => child(own, child(groups[1 - n]))),
  );
  expect(new Set(parents.map(({ id }) => id.slice(4, 6))).size).toBe(2);
  await world.startWorker({ then: tree });
  await expect.poll(() => findings(ledger)).toMatchObject([{ level: 'problem' }]);
  const [{ message }] = await findings(ledger);
  for (const { id } of parents) expect(message).toContain(id);
});
