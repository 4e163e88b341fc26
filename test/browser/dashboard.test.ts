import { expect, test } from 'vitest';
import { fail, gate, untilAborted } from '../support/handlers.js';
import { ownRedis } from '../support/own-redis.js';
import { dashboard, hourly, NOW } from './support/dashboard.js';

test('the overview shows what is wrong first, and follows it live', async () => {
  const { world, schedules, page, go, shows } = await dashboard();
  await go('/');
  await shows('This ledger is empty');
  await schedules.apply({ sync: { ...hourly, backoffLimit: 0 } });
  world.travel('2027-01-04T09:01:00Z');
  await shows(
    /No producer is alive.*No worker is alive.*1 schedule overdue: "sync".*Schedule sync.*Schedules/s,
  );

  await world.ledger.startProducer();
  await world.startWorker({ then: ({ id }) => id.startsWith('sync-') && fail() });
  await shows(/^(?!.*stuck).*failing\s+sync/s);
  await page.getByRole('link', { name: 'The latest' }).click();
  await shows(/It ran and failed.*no luck/s);
  await page.getByRole('link', { name: 'Workers' }).click();
  await shows(/1 worker.*work.*1 producer.*producing/s);
  await schedules.trigger('sync');
  await page.getByRole('link', { name: 'Overview' }).click();
  await shows('Nothing needs attention');
});

test('the list is searched and paged from the keyboard, and each view has an address', async () => {
  const { schedules, page, go, shows } = await dashboard();
  const many = Array.from({ length: 60 }, (_, n) => [
    `tenant:${n + 100}/daily`,
    { cron: '45 14 * * 2', job: 'work', labels: { tier: String(n % 30) } },
  ]);
  await schedules.apply(Object.fromEntries(many));
  await go('/#/schedules');
  await shows(/tenant:100\/daily\s+work\s+At 14:45, only on Tuesday\s+in 30 h/);
  await page.getByRole('link', { name: 'Next page' }).click();
  await shows(/^(?!.*tenant:149).*tenant:159/s);

  await page.keyboard.press('/');
  await page.keyboard.type('tier=7');
  await expect
    .poll(() => page.locator('td.lead a').allInnerTexts())
    .toEqual(['tenant:107/daily', 'tenant:137/daily']);
  await page.reload();
  await shows('tenant:137');
  for (const key of ['/', 'Tab', 'Enter']) await page.keyboard.press(key);
  await shows('tenant:107/daily', 'h1');
  await go('/#/schedules?q=nothing');
  await shows('No schedule matches');
});

test('a schedule is paused, resumed, skipped, backfilled, triggered and explained', async () => {
  const { world, schedules, page, go, shows, act } = await dashboard();
  await schedules.apply({ 'a/b': hourly });
  await world.startWorker();
  await go('/#/schedules/a%2Fb');
  await act('Pause', { 'For how long': 'soon' });
  await shows(/expected a duration/, 'dialog[open]');
  await page.keyboard.press('Escape');
  await act('Pause', { Why: 'audit', 'For how long': '' });
  await shows(/Paused since .*: audit/);
  await act('Resume');
  await act('Skip next');
  await shows('The tick of 2027-01-04 09:00:00 will be skipped');

  await act('Backfill', { From: '2027-01-04 05:00', 'To, inclusive': '2027-01-04 07:00' });
  await shows('Made 3 runs', 'dialog[open]');
  await page.keyboard.press('Escape');
  await expect
    .poll(() =>
      page
        .getByRole('img', { name: /^Duration/ })
        .locator('.succeeded')
        .count(),
    )
    .toBe(3);
  await page.getByLabel('Time, in UTC').fill('2027-01-04 10:20');
  await page.keyboard.press('Enter');
  await shows('That is not a tick of this schedule');
  await shows(/Backfilled 3 ticks.*the dashboard.*Skipped.*Resumed.*Paused: audit.*Created/s);

  await act('Trigger');
  await shows('It ran and succeeded');
  await page.goBack();
  await page.getByRole('img', { name: /^Lateness: median/ }).waitFor();
});

test("a run's output arrives live, and it is cancelled and retried", async () => {
  const { world, page, go, shows, act } = await dashboard();
  const { opened, open } = gate();
  const then = async (run) => {
    run.log('first line');
    await opened;
    run.log('second line');
    if (world.calls.length === 1) await untilAborted(run);
  };
  await world.startWorker({ then });
  const { id } = await world.ledger.enqueue('work', { team: 'ops' });
  await go(`/#/runs/${id}`);
  await shows(/It is running.*first line.*"team": "ops"/s);
  open();
  await shows('second line');
  await act('Cancel run');
  await shows('It was cancelled');
  await act('Retry');
  await shows(new RegExp(`It ran and succeeded.*Retry of\\s+${id}`, 's'));

  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByLabel('State').selectOption('cancelled');
  await shows(/^(?!.*succeeded).*cancelled\s+Cancelled/s, 'table');
  await go('/#/runs/nope');
  await shows('No run has the id "nope"');
});

test('the timeline has past ticks, coming ticks and windows', async () => {
  const { world, schedules, page, go } = await dashboard({ startAt: '2027-01-04T07:59:00Z' });
  await schedules.apply(
    { a: hourly },
    { windows: { day: { start: '0 8 * * *', end: '0 9 * * *' } } },
  );
  world.travel(NOW);
  await page.clock.setSystemTime(NOW);
  await world.ledger.startProducer();
  await world.startWorker();
  await go('/#/timeline');
  const marks = () =>
    Promise.all(
      ['open', 'succeeded', 'coming'].map((kind) => page.locator(`.track .${kind}`).count()),
    );
  await expect.poll(marks).toEqual([1, 1, 12]);
  await page.getByLabel('Time shown').selectOption('1');
  await expect.poll(marks).toEqual([1, 1, 1]);
});

test("users' text stays text, and no page is wider than a phone", async () => {
  const { world, schedules, page, go, shows } = await dashboard({
    view: { viewport: { width: 360, height: 700 } },
  });
  const name = `<img src=x onerror="throw 1">${'w'.repeat(120)}?#%`;
  await schedules.apply({ [name]: { ...hourly, payload: name, backoffLimit: 0 } });
  await world.startWorker({ then: (run) => (run.log(name), Promise.reject(new Error(name))) });
  const { id } = await schedules.trigger(name);
  await world.reaches(id, { state: 'failed' });
  for (const path of [
    '',
    'schedules',
    `schedules/${encodeURIComponent(name)}`,
    'timeline',
    'runs',
    `runs/${id}`,
  ]) {
    await go('about:blank');
    await go(`/#/${path}`);
    await shows(name);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBe(360);
  }
});

test('the theme follows the system until it is chosen', async () => {
  const { page, go } = await dashboard({ view: { colorScheme: 'dark' } });
  const isDark = async () =>
    Number((await page.evaluate('getComputedStyle(document.body).backgroundColor')).match(/\d+/)) <
    128;
  await go('/');
  expect(await isDark()).toBe(true);
  await page.getByRole('button', { name: 'Use the light theme' }).click();
  await expect.poll(isDark).toBe(false);
  await page.reload();
  await expect.poll(isDark).toBe(false);
});

test('signing in keeps a deep link and opens bull-board, and a read-only token gets no actions', async () => {
  const { world, schedules, page, go, shows } = await dashboard({
    env: { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' },
  });
  await schedules.apply({ a: hourly });
  await world.ledger.enqueue('invoice', { customer: 'ada' });
  await go('/#/schedules/a');
  for (const [token, want] of [
    ['wrong', 'not this server'],
    ['read', /Read only.*Next run/s],
  ]) {
    await page.getByLabel('Token').fill(token);
    await page.keyboard.press('Enter');
    await shows(want, 'body');
  }
  expect(await page.getByRole('button', { name: 'Trigger' }).count()).toBe(0);
  await go('/queues/queue/default?status=waiting');
  await shows(/invoice.*ada/s, 'body');
  await go('/');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Token').waitFor();
});

test('an outage is said so, over the last that was known', async () => {
  const server = await ownRedis();
  await server.start();
  const { schedules, go, shows } = await dashboard({ redis: server.url });
  await schedules.apply({ report: hourly });
  await go('/#/schedules');
  await shows('report');
  await server.stop();
  await shows(/Cannot reach Redis.*last that was known.*report/s);
  await server.start();
  await shows(/^(?!.*Cannot reach)/s);
});

test("a run's page shows its steps, takes a message, and leads to its children", async () => {
  const { world, page, go, shows, act } = await dashboard();
  await world.startWorker({
    async then(run) {
      await run.step('charge', () => ({ cents: 500 }));
      const { data } = await run.receive('replied', { timeout: '3d' });
      await run.children('sites', [{ job: data.job }]);
    },
  });
  const { id } = await world.ledger.enqueue('work');
  await go(`/#/runs/${id}`);
  await shows(/waiting for the message "replied".*Steps.*charge.*For replied until.*Suspended/s);
  expect(await page.locator('main .badge.failed').count()).toBe(0);
  await act('Send a message', { Name: 'replied', 'Data, as JSON': '{"job":"crawl"}' });
  await shows('has been sent', 'dialog[open]');
  await page.keyboard.press('Escape');
  await page.getByRole('link', { name: '0 of 1 ended' }).click();
  await shows(new RegExp(`Runs under ${id}.*crawl`, 's'));
});
