import { expect, test } from 'vitest';
import { RetryAfter } from '#core';
import { fail } from '../support/handlers.js';
import { dashboard } from './support/dashboard.js';

const DIALOG = 'dialog[open]';

/** A run of `work` for each message, which has failed with it. */
async function failWith(world, messages, options) {
  const worker = await world.startWorker({
    then: ({ payload }) => payload && Promise.reject(new Error(payload)),
  });
  const runs = [];
  for (const text of messages)
    runs.push(await world.ledger.enqueue('work', text, { backoffLimit: 0, ...options }));
  for (const { id } of runs) await world.reaches(id, { finishedAt: expect.any(String) });
  await worker.stop();
  return runs.map(({ id }) => id);
}

test("a job's failures are gathered, and one error's runs are counted, retried and seen", async () => {
  const { world, runs, page, go, shows } = await dashboard();
  await failWith(world, ['order 7 is locked', 'order 8 is locked', 'disk full', null]);
  await go('/#/jobs?range=1h');
  await shows(/work\s+1\s+3\s+25%/);
  await page.getByRole('link', { name: 'work', exact: true }).click();
  await shows(/Looked at 3 failed runs.*2\s+Error: order … is locked.*1\s+Error: disk full/s);
  for (const name of [/^Throughput: 4 outcomes/, 'Success rate: 25%', /^Duration/, /^Lateness/])
    await page.getByRole('img', { name }).waitFor();

  await page.getByRole('button', { name: 'Retry all' }).first().click();
  await shows('2 runs will be retried', DIALOG);
  expect(await runs.list({ state: 'waiting' })).toEqual([]);
  await page.getByRole('dialog').getByRole('button', { name: 'Retry all' }).click();
  await shows('Retried 2 runs', DIALOG);
  await page.keyboard.press('Escape');
  await page.getByRole('link', { name: 'is locked' }).click();
  await shows(/^(?!.*disk full).*retried as.*order 8.*retried as.*order 7/s, 'table');

  await page.getByRole('button', { name: 'Retry all' }).click();
  await shows(/0 runs will be retried. 2 will be left alone/, DIALOG);
  expect(await page.locator(`${DIALOG} .primary`).isDisabled()).toBe(true);
});

test('runs are found by every filter, by id and by key, and cancelled together', async () => {
  const { world, runs, page, go, shows, act } = await dashboard({
    view: { timezoneId: 'Asia/Tokyo' },
  });
  const options = { queue: 'mail', group: 'acme', labels: { team: 'a=b', tier: '1' } };
  const { id } = await world.ledger.enqueue('invoice', null, { ...options, key: 'order/1' });
  const { id: other } = await world.ledger.enqueue('invoice', null, { labels: { tier: '1' } });
  const ids = () => page.locator('td.run small').allInnerTexts();
  for (const [query, expected] of [
    ['job=invoice', [other, id]],
    ['queue=mail', [id]],
    ['job=work', []],
    ['group=acme', [id]],
    ['until=2027-01-03', []],
    ['label=team%3Da%3Db&label2=tier%3D1', [id]],
    ['error=x', []],
    ['job=invoice&key=order%2F1', [id]],
    ['q=invoice', [other, id]],
  ]) {
    await go(`/#/runs?${query}`);
    await shows(expected[0] ?? 'No run matches');
    await expect.poll(ids).toEqual(expected);
  }
  await page.getByLabel('Search runs').fill(id);
  await page.keyboard.press('Enter');
  await shows(`${id} waiting`, 'h1');
  await go('/#/runs?q=nothing');
  await shows('No run has the id, job or schedule “nothing”');

  await go('/#/runs');
  await page.getByRole('button', { name: 'Filters' }).click();
  await page.getByLabel('Label').fill('team=a=b');
  await page.getByLabel('Since, in Asia/Tokyo').fill('2027-01-04 17:00');
  await page.keyboard.press('Enter');
  await expect.poll(() => decodeURIComponent(page.url())).toContain('since=2027-01-04T08:00:00');
  await act('Cancel all');
  await shows('Cancelled 1 run', DIALOG);
  expect(await runs.list({ state: 'cancelled' })).toMatchObject([{ id }]);
});

test('a list does not pass over a backlog until it is asked to', async () => {
  const { world, page, go, shows } = await dashboard();
  const { id } = await world.ledger.enqueue('work', null, { queue: 'mail', group: 'g' });
  world.travel(1000);
  // Each filter alone has an index, and matches a backlog.
  for (const place of [{ queue: 'mail' }, { group: 'g' }])
    await world.ledger.enqueueMany(Array(120).fill({ job: 'work', ...place }));
  await go('/#/runs?queue=mail&group=g');
  await shows('Only the newest runs were looked at');
  await page.getByRole('link', { name: 'Search them all' }).click();
  await shows(id);
});

test('a queue and its groups are limited, paused and paged, and say who is held', async () => {
  const { world, queues, groups, page, go, shows, act } = await dashboard({
    view: { viewport: { width: 360, height: 700 } },
  });
  for (let n = 10; n < 37; n++) await world.ledger.enqueue('work', null, { group: `a/${n}` });
  await go('/#/queues');
  await shows(/default\s+no worker\s+27/);
  await page.getByRole('link', { name: 'default' }).click();
  await act('Set limits', { 'Attempts at once': '5', 'Starts, at most': '10' });
  await shows(/duration/, `${DIALOG} .banner`);
  expect(await page.locator(DIALOG).evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);
  await page.getByRole('dialog').getByLabel('In every').fill('90s');
  await page.keyboard.press('Enter');
  await shows('5 at once, 10 every 90s');
  await act('Set limits', { 'Attempts at once': '' });
  await shows(/The whole queue\s+10 every 90s/);
  await act('Limit each group', { 'Attempts at once': '2' });
  await shows(/Each group\s+2 at once/);
  await act('Pause');
  await shows(/a\/10\s+2 at once\s+queue paused/);
  await act('Resume');
  await expect.poll(() => queues.get('default')).toMatchObject({ paused: false });

  await page.getByRole('link', { name: 'Next page' }).click();
  await page.getByRole('link', { name: 'a/36' }).click();
  await act('Set limits', { Weight: '3' });
  await shows(/In force\s+2 at once, weight 3/);
  await act('Pause');
  await shows('paused', 'h1');
  expect(await groups.get('default', 'a/36')).toMatchObject({
    paused: true,
    ownLimits: ['weight'],
  });
  await go('/#/queues/default?paused=true');
  await shows(/^(?!.*a\/10).*a\/36.*paused/s, 'table');
  await go('/#/queues/default?group=new');
  await act('Pause');
  await shows(/new\s+paused/, 'h1');

  await world.ledger.enqueue('work', null, { queue: 'mail' });
  await world.startWorker({
    queues: ['mail'],
    then: () => Promise.reject(new RetryAfter('10m', { hold: 'queue' })),
  });
  await go('/#/queues/mail');
  await shows(/rate limited\s+ends in 10 min/, 'h1');
});

test('a job is enqueued, and its run shows its steps and children on a time axis', async () => {
  const { world, page, go, shows, act } = await dashboard();
  let charges = 0;
  await world.startWorker({
    async then(run) {
      if (run.parent) return;
      await run.step('charge', () => ++charges);
      await run.children('sites', [{ job: 'work' }]);
    },
  });
  await go('/#/jobs/work');
  await act('Enqueue', { 'Payload, as JSON': '{oops', Group: 'acme' });
  await shows('The payload is not JSON', DIALOG);
  await page.getByLabel('Payload, as JSON').fill('{"path":"a/b"}');
  await page.getByRole('dialog').getByRole('button', { name: 'Enqueue' }).click();
  await shows(/It ran and succeeded.*Group\s+acme.*"path": "a\/b"/s);
  await shows(/Attempts.*charge.*sites children.*work/s, '.time-axis');
  await page.locator('.time-axis .child a').click();
  await page.locator('dt:text("Parent") + dd a').click();
  await shows('charge');

  await page.getByRole('button', { name: 'Retry' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Retry' }).click();
  await shows('the option "force" does it again', DIALOG);
  await page.getByLabel('Even if').check();
  await page.getByLabel('Call its stored steps again').check();
  await page.getByRole('dialog').getByRole('button', { name: 'Retry' }).click();
  await shows(/It ran and succeeded.*Retry of/s);
  expect(charges).toBe(2);
  const retry = await page.locator('h1 bdi').innerText();
  await page.locator('dt:text("Retry of") + dd a').click();
  await shows(new RegExp(`Retried as\\s+${retry}`));
});

test('a tick links to its upstream, which is retried with what is downstream', async () => {
  const { world, schedules, page, go, shows } = await dashboard();
  const rule = { cron: '0 9 * * *', job: 'work', backoffLimit: 0 };
  await schedules.apply({ extract: rule, load: { ...rule, after: ['extract'] } });
  world.travel('2027-01-04T09:00:01Z');
  await world.ledger.startProducer();
  await world.startWorker({ then: () => world.calls.length === 1 && fail() });
  await world.reaches('load-1799053200', { reason: 'UpstreamFailed' });
  await go('/#/schedules');
  await shows(/load.*At 09:00 · after extract/s);
  await go('/#/runs/load-1799053200');
  await shows('A retry of extract-1799053200 with the option "downstream" runs it again');
  await page.getByRole('link', { name: 'extract-1799053200' }).click();
  await shows('It ran and failed');
  await page.getByRole('button', { name: 'Retry' }).click();
  await page.getByLabel('downstream').check();
  await page.getByRole('dialog').getByRole('button', { name: 'Retry' }).click();
  await shows('with 1 tick downstream', DIALOG);
  await expect.poll(() => world.runs('load', 'succeeded')).toHaveLength(1);
});

test('a command is shown, with its output as a terminal would leave it', async () => {
  const { world, schedules, go, shows } = await dashboard();
  const command = String.raw`printf '10%%\r50%%\r100%%\n\033[31m<b>ERROR\033[0m\n'`;
  await schedules.apply({ copy: { cron: '@yearly', command } });
  await world.startWorker({ allowCommands: true });
  await go(`/#/runs/${(await schedules.trigger('copy')).id}`);
  await shows(`$ ${command}`);
  await shows(/^Attempt 1\s+[\d:]+\s+100%\s+[\d:]+\s+<b>ERROR$/, '.output');
});

test('on a phone, with the read-only token, names stay text and there are no actions', async () => {
  const { world, page, go, shows } = await dashboard({
    env: { CRONLEDGER_TOKEN: 'full', CRONLEDGER_READ_TOKEN: 'read' },
    view: { viewport: { width: 360, height: 700 } },
  });
  const name = `<img src=x>${'w'.repeat(120)}/?#%`;
  await failWith(world, [name]);
  await world.ledger.runs.cancel((await world.ledger.enqueue(name)).id);
  const { id } = await world.ledger.enqueue(name, null, { queue: name, group: name });
  await go('/');
  await page.getByLabel('Token').fill('read');
  await page.keyboard.press('Enter');
  await shows('Read only', 'header');
  const encoded = encodeURIComponent(name);
  for (const path of [
    'jobs',
    'jobs/work',
    `jobs/${encoded}`,
    'queues',
    `queues/${encoded}`,
    `queues/${encoded}?group=${encoded}`,
    `runs?group=${encoded}`,
    `runs/${id}`,
  ]) {
    await go('about:blank');
    await go(`/#/${path}`);
    await shows(name, 'main');
    await page.locator('main .card').first().waitFor();
    await expect.poll(() => page.locator('.loading').count()).toBe(0);
    expect(
      await page.locator('main :is(img, .banner, button:not([aria-expanded]))').count(),
      path,
    ).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth'), path).toBe(360);
  }
});
