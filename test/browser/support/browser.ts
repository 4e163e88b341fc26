import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchChromium } from './chromium.js';

let browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

/**
 * Opens a page for the dashboard at `url`, with Playwright's context options in `view`. The test
 * fails if a script of the page throws, or if it loads anything from outside `url`.
 */
export async function browse(url, view = {}) {
  const page = await (await browser.newContext({ timezoneId: 'UTC', ...view })).newPage();
  const faults = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on(
    'response',
    (response) => response.url().startsWith(url.href) || faults.push(response.url()),
  );
  onTestFinished(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  const shows = (text, where = 'main') =>
    expect.poll(() => page.locator(where).innerText()).toMatch(text);
  async function act(label, fields = {}) {
    await page.getByRole('button', { name: label }).click();
    const dialog = page.getByRole('dialog');
    for (const [name, value] of Object.entries(fields)) await dialog.getByLabel(name).fill(value);
    await dialog.getByRole('button', { name: label }).click();
  }
  return { page, shows, act, go: (path) => page.goto(new URL(path, url).href) };
}
