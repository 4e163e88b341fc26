import { expect, test } from 'vitest';
import { Schedule } from '../src/index.js';
import { moduleOf, startOnClock } from './app.js';

test('a scheduled method waits for another, and is given its result', async () => {
  const seen = [];
  class Nightly {
    @Schedule('report', { cron: '0 2 * * *', after: ['extract'] })
    report({ upstream }) {
      seen.push(upstream.extract.result);
    }

    @Schedule('extract', { cron: '0 2 * * *', jitterSeconds: { min: 60, max: 60 } })
    extract() {
      return { rows: 3 };
    }
  }
  const { clock } = await startOnClock(moduleOf([Nightly]));
  await clock.advance('3h');
  expect(seen).toEqual([{ rows: 3 }]);
});
