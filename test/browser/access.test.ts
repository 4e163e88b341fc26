import { expect, test } from 'vitest';
import { serve } from '../../apps/api/test/serve.js';
import { fail } from '../support/handlers.js';
import { ownRedis } from '../support/own-redis.js';
import { browse } from './support/browser.js';
import { dashboard, hourly } from './support/dashboard.js';
import { behindNginx } from './support/nginx.js';

const env = { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' };

async function signIn(page, token) {
  await page.getByLabel('Token').fill(token);
  await page.keyboard.press('Enter');
  await page.getByLabel('Token').waitFor({ state: 'detached' });
}

test("behind the manual's nginx, with TLS and a path: signing in, the pages and bull-board", async () => {
  const { world, url: own } = await serve({ env });
  const name = 'tenant:42//daily 5%';
  await world.ledger.schedules.apply({ [name]: { ...hourly, backoffLimit: 0 } });
  await world.startWorker({ then: (run) => (run.log('a line'), fail()) });
  const url = await behindNginx(own);
  const { page, go, shows, act } = await browse(url, { ignoreHTTPSErrors: true });

  await go(`./#/schedules/${encodeURIComponent(name)}`);
  await signIn(page, 'full');
  await shows(name, 'h1');
  expect(await page.context().cookies()).toMatchObject([
    { path: '/cron', secure: true, httpOnly: true },
  ]);
  await act('Trigger');
  await shows(/It ran and failed.*a line/s);
  const sections = page.getByRole('navigation', { name: 'Sections' }).locator('a[href^="#"]');
  const refused = [];
  page.on('response', (response) => response.status() >= 400 && refused.push(response.url()));
  for (const link of await sections.all())
    await Promise.all([page.waitForResponse(/\/cron\/v1\//), link.click()]);

  await page.getByRole('link', { name: 'Queues', exact: true }).click();
  await page.locator('a[href="queues"]').click();
  await page.getByRole('link', { name: 'default' }).first().click();
  await shows(/work/, 'main');
  expect(page.url()).toBe(`${url}queues/queue/default`);
  expect(refused).toEqual([]);

  // Signing out in another tab takes this one to the form, and signing in brings it back.
  const other = await page.context().newPage();
  await other.goto(url.href);
  await other.getByRole('button', { name: 'Sign out' }).click();
  await other.getByLabel('Token').waitFor();
  await other.close();
  await signIn(page, 'read');
  await shows(/work/, 'main');
  expect(page.url()).toBe(`${url}queues/queue/default`);
});

test('bull-board opens a tick of any schedule, with its real error', async () => {
  const { world, schedules, page, go, shows } = await dashboard();
  const names = ['tenant:42/daily', '50% of a:b'];
  await schedules.apply(
    Object.fromEntries(names.map((name) => [name, { ...hourly, backoffLimit: 0 }])),
  );
  world.travel('2027-01-04T09:00:00Z');
  await world.ledger.startProducer();
  await world.startWorker({ then: fail });
  await expect.poll(() => world.queue().getFailedCount()).toBe(2);
  for (const shown of ['tenant:42/daily', '50％25 of a:b']) {
    await go('/queues/queue/default?status=failed');
    await page.getByRole('link', { name: shown }).click();
    await page.waitForURL(/default\/.+/);
    await page.reload();
    await shows(shown);
    await page.getByText('Error', { exact: true }).click();
    await shows('Error: no luck');
  }
});

test('bull-board tells of an outage, and comes back after it', async () => {
  const redis = await ownRedis();
  await redis.start();
  const { page, go, shows } = await dashboard({ redis: redis.url, env });
  await go('/queues');
  await signIn(page, 'read');
  await shows('default', 'body');
  await redis.stop();
  await shows(/The queues cannot be read.*cannot reach Redis/is, 'body');
  await redis.start();
  await shows('default', 'body');
});

test('two servers on one host keep their own sessions', async () => {
  const { page, url: first, shows } = await dashboard({ env });
  const { url: second } = await serve({ env });
  const tab = await page.context().newPage();
  await page.goto(first.href);
  await signIn(page, 'read');
  await tab.goto(second.href);
  await signIn(tab, 'full');
  await tab.getByRole('button', { name: 'Sign out' }).click();
  await tab.getByLabel('Token').waitFor();
  await page.reload();
  await shows(/Read only.*Sign out/s, 'header');
});
