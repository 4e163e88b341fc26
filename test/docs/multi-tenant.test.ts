// Lives through the guide's story, with its own code.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Crm, Tenants, TenantsModule, Webhooks } from '../../examples/multi-tenant.js';
import { CronledgerModule } from '../../libs/nestjs/src/index.js';
import { moduleOf, startOnClock, testLedger } from '../../libs/nestjs/test/app.js';
import { blocksOf, withoutIndents } from './blocks.js';

test("the guide's code is the example's", () => {
  const example = withoutIndents(readFileSync('examples/multi-tenant.ts', 'utf8'));
  const blocks = blocksOf('docs/guides/multi-tenant.md', 'ts');
  expect(blocks).not.toEqual([]);
  for (const block of blocks) expect(example).toContain(withoutIndents(block));
});

test('tenants sign up, are throttled, have an incident and leave', async () => {
  const [statuses, posts] = [{}, []];
  const { ledger, clock } = await testLedger();
  const imports = [CronledgerModule.forRoot({}), TenantsModule];
  const { app } = await startOnClock(moduleOf([], {}, { imports }), {
    on: { ledger, clock },
    override: (builder) =>
      builder
        .overrideProvider(Crm)
        .useValue({ pull: (tenant) => new Response('', { status: statuses[tenant] }) })
        .overrideProvider(Webhooks)
        .useValue({ post: (tenant, event) => posts.push(`${tenant} ${event}`) }),
  });
  const tenants = app.get(Tenants);
  const postsTo = (tenant) => posts.filter((post) => post.startsWith(tenant)).length;
  const contacts = Array.from({ length: 25 }, (_, n) => `c${n}`);

  for (let times = 0; times < 2; times++) await tenants.signUp('acme', 'UTC', contacts);
  await tenants.signUp('globex', 'Asia/Tokyo', ['ada']);
  await tenants.changePlan('acme', 'business');
  await clock.advance(0);
  expect([postsTo('acme'), postsTo('globex')]).toEqual([10, 1]);

  statuses.acme = 429;
  await clock.advance('30s');
  expect(await ledger.runs.list({ group: 'acme', state: 'waiting' })).toHaveLength(15);
  statuses.acme = 401;
  await clock.advance('1h');
  expect(await ledger.jobs.stats({ job: 'sync' })).toMatchObject([{ succeeded: 11, failed: 15 }]);

  await ledger.groups.pause('default', 'acme');
  statuses.acme = 200;
  expect((await ledger.runs.retryAll({ group: 'acme', error: '401' })).retried).toHaveLength(15);
  await clock.advance('1m');
  expect(postsTo('acme')).toBe(10);
  await ledger.groups.resume('default', 'acme');
  await clock.advance('1d');
  expect([postsTo('acme'), postsTo('globex')]).toEqual([26, 2]);

  await tenants.leave('acme');
  await clock.advance('1m');
  expect(await ledger.groups.get('default', 'acme')).toBeNull();
});
