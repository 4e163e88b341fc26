import { execSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

let browser;
beforeAll(async () => {
  const executablePath =
    process.env.CHROMIUM ??
    execSync('command -v chromium || command -v chromium-browser', { encoding: 'utf8' }).trim();
  // The browser's own services are not to look anything up.
  browser = await chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
});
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
