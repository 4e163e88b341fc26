import { serve } from '../../../apps/api/test/serve.js';
import { browse } from './browser.js';

export const NOW = '2027-01-04T08:30:00Z';
export const hourly = { cron: '0 * * * *', job: 'work' };

/** Serves a ledger on the test clock, and opens a page whose clock starts at the same time. */
export async function dashboard({ view, ...options } = {}) {
  const { world, url } = await serve({ startAt: NOW, ...options });
  const browsing = await browse(new URL('/', url), view);
  await browsing.page.clock.setSystemTime(world.now());
  return { world, url, ...browsing, ...world.ledger };
}
