import { execSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** Plain JavaScript, as the dashboard's benchmark uses it too. */
export function launchChromium() {
  const executablePath =
    process.env.CHROMIUM ??
    execSync('command -v chromium || command -v chromium-browser', { encoding: 'utf8' }).trim();
  // The browser's own services are not to look anything up.
  return chromium.launch({
    executablePath,
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}
