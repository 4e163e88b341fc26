import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';

test('scan gives every schedule that matches, across pages that large payloads cut short', async () => {
  const { schedules } = (await createWorld()).ledger;
  const payload = 'x'.repeat(900_000);
  for (const [name, team] of Object.entries({ a: 'ops', b: 'web', c: 'ops', d: 'ops', e: 'ops' }))
    await schedules.upsert(name, { cron: '@yearly', job: 'work', payload, labels: { team } });
  const scanned = async (query) => {
    const names = [];
    for await (const { name } of schedules.scan(query)) names.push(name);
    return names.join('');
  };
  expect(await scanned()).toBe('abcde');
  expect(await scanned({ labels: { team: 'ops' }, after: 'a', limit: 2 })).toBe('cd');
  expect(await schedules.timeline({ limit: 4 })).toHaveLength(4);
});
