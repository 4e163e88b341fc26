import { expect, test } from 'vitest';
import { fail } from '../support/handlers.js';
import { dashboard, hourly } from './support/dashboard.js';

const LOS_ANGELES = { timezoneId: 'America/Los_Angeles' };
const daily = { cron: '0 9 * * *', job: 'work' };

test('a time copied from the page means the same in Explain and Backfill, in any zone', async () => {
  const { schedules, runs, page, go, shows } = await dashboard({ view: LOS_ANGELES });
  await schedules.apply({ a: hourly });
  await go('/#/schedules/a');
  await shows(/Next run.*2027-01-04 01:00:00/s);
  await page.getByLabel('Time, in America/Los_Angeles').fill('2027-01-04 01:00:00');
  await page.keyboard.press('Enter');
  await expect.poll(() => page.url()).toContain('time=2027-01-04T09');
  await shows(/01:00:00 -08:00\s+That tick is still to come/);

  await page.getByRole('button', { name: 'Backfill' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('From').fill('2027-01-03 23:00');
  await dialog.getByLabel('To, inclusive').fill('2027-01-04 00:00');
  await shows(/2 will be run.*01-03 23:00:00.*01-04 00:00:00/s, 'dialog[open]');
  expect(await runs.list()).toEqual([]);
  await dialog.getByRole('button', { name: 'Backfill' }).click();
  await shows('Made 2 runs', 'dialog[open]');
  expect((await runs.list()).map(({ scheduledAt }) => scheduledAt.slice(11, 16))).toEqual([
    '08:00',
    '07:00',
  ]);

  await page.keyboard.press('Escape');
  await page.getByLabel('Time zone').selectOption('Asia/Tokyo');
  await shows(/Next run.*2027-01-04 18:00:00.*18:00:00 \+09:00/s);
  await page.reload();
  await expect
    .poll(() => page.getByLabel('Time, in Asia/Tokyo').inputValue())
    .toBe('2027-01-04 18:00:00');
});

test('a backfill of ticks with no record names its own control, and keeps the range', async () => {
  const { world, schedules, page, go, shows } = await dashboard();
  await schedules.apply({ a: hourly });
  await world.raw.del(`${world.keys.base}trails`);
  await schedules.pause('a');
  await go('/#/schedules/a');
  await page.getByRole('button', { name: 'Backfill' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('From').fill('2027-01-04 07:00');
  await dialog.getByLabel('To, inclusive').fill('2027-01-04 08:00');
  await shows(/^(?!.*--force).*no record of 2 ticks/s, 'dialog[open]');
  expect(await dialog.getByRole('button', { name: 'Backfill' }).isDisabled()).toBe(true);
  await dialog.getByLabel('Also run').check();
  await dialog.getByRole('button', { name: 'Backfill' }).click();
  await shows('Made 2 runs', 'dialog[open]');
});

test('an open dialog keeps its tick, a skip is undone, and a postponed tick shows when it is due', async () => {
  const { world, schedules, page, go, shows, act } = await dashboard();
  await schedules.apply({ '..': daily });
  await go('/#/schedules?q=..');
  await page.getByRole('link', { name: '..' }).click();
  await page.getByRole('button', { name: 'Skip next' }).click();
  await schedules.skip('..');
  await shows(/Next run.*2027-01-05 09:00:00/s);
  await shows('the tick of 2027-01-04 09:00:00', 'dialog[open]');
  await page.keyboard.press('Escape');
  await act('Undo skip');
  await shows(/^(?!.*will be skipped).*Next run.*2027-01-04 09:00:00/s);
  await act('Postpone next', { Until: '2027-01-04 15:00' });
  await shows('is postponed to');
  world.travel('2027-01-04T10:00Z');
  await page.clock.setSystemTime(world.now());
  await go('/#/schedules');
  await shows(/in 5 h\s+for the tick of 2027-01-04 09:00:00/);
});

test('a schedule that fails every attempt is shown as retrying, and in its graph', async () => {
  const { world, schedules, page, go, shows } = await dashboard();
  await schedules.apply({ extract: daily, report: { ...daily, after: ['extract'] } });
  await world.startWorker({ then: fail });
  await schedules.trigger('extract');
  await go('/');
  await shows(/retrying\s+extract.*no luck/s);
  await page.getByRole('link', { name: 'extract' }).click();
  await shows(/Retrying .* ended with .*no luck/);
  await page.getByRole('link', { name: 'See the graph' }).click();
  await shows(/extract\s+waiting.*Backoff.*report\s+waits for extract\s+no runs yet/s);
  expect(await page.locator('.graph path').count()).toBe(1);
  const box = (index) => page.locator('.graph li').nth(index).boundingBox();
  const [upstream, downstream] = [await box(0), await box(1)];
  expect(downstream.x).toBe(upstream.x);
  expect(downstream.y).toBeGreaterThan(upstream.y + upstream.height);
});

test.each([
  ['2027-03-14', 23, /go forward to 2027-03-14 03:00/, ['01:00:00', '03:00:00']],
  ['2027-11-07', 25, /go back to 2027-11-07 01:00/, ['01:00:00 -07:00', '01:00:00 -08:00']],
])('the timeline of %s has %i hours', async (day, hours, notice, around) => {
  const { schedules, page, go, shows } = await dashboard({ view: LOS_ANGELES });
  await schedules.apply({ a: hourly });
  await go(`/#/timeline?day=${day}`);
  await shows(notice);
  const all = (selector) =>
    page
      .locator(selector)
      .evaluateAll((found) => found.map(({ title, style }) => [title, parseFloat(style.left)]));
  const ticks = await all('.track .coming');
  expect(ticks).toHaveLength(hours);
  expect(ticks.slice(1, 3).map(([title]) => title)).toEqual(
    around.map((time) => `Due ${day} ${time}`),
  );
  for (const [index, [, left]] of ticks.entries()) expect(left).toBeCloseTo((100 * index) / hours);
  expect(await page.locator('.axis span').allInnerTexts()).toEqual([
    '00:00',
    '06:00',
    '12:00',
    '18:00',
  ]);
  expect((await all('.axis span'))[2][1]).toBe(
    ticks.find(([title]) => title.endsWith('12:00:00'))[1],
  );
});

test('windows are paged, and their spans are drawn or marked as cut off', async () => {
  const { schedules, page, go, shows } = await dashboard();
  const window = { start: '0 * * * *', end: '30 * * * *' };
  const names = Array.from({ length: 27 }, (_, n) => `w${n + 10}`);
  await schedules.apply({}, { windows: Object.fromEntries(names.map((name) => [name, window])) });
  await go('/#/timeline?day=2027-01-05');
  await page.getByRole('link', { name: 'More windows' }).click();
  await shows(/^(?!.*w34).*w35.*w36/s);
  await expect.poll(() => page.locator('.track .open').count()).toBe(48);
  await page.getByLabel('Time shown').selectOption('168');
  await expect.poll(() => page.locator('.track .more').count()).toBe(2);
});

test('"/" reaches a search from any page, and Back returns to where a page was left', async () => {
  const { schedules, page, go, shows } = await dashboard();
  await schedules.apply(
    Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`s${n + 10}`, daily])),
  );
  await go('/#/workers');
  await shows('No worker');
  await page.keyboard.press('/');
  await expect.poll(() => page.locator('input[type=search]:focus').count()).toBe(1);

  const link = page.getByRole('link', { name: 's45' });
  await link.scrollIntoViewIfNeeded();
  const position = await page.evaluate('scrollY');
  expect(position).toBeGreaterThan(500);
  await link.click();
  await shows('Next run');
  expect(await page.evaluate('scrollY')).toBe(0);
  await page.goBack();
  await expect.poll(() => page.evaluate('scrollY')).toBe(position);
});

test('no action is offered until the session is known, which is asked for until it is', async () => {
  const { schedules, page, go, shows } = await dashboard();
  await schedules.apply({ a: hourly });
  await page.route('**/session', (route) => route.abort());
  await go('/#/schedules/a');
  await shows('Next run');
  expect(await page.getByRole('button', { name: 'Trigger' }).count()).toBe(0);
  await page.unroute('**/session');
  await page.getByRole('button', { name: 'Trigger' }).waitFor();
});
