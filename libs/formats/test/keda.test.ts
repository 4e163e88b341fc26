import { expect, test } from 'vitest';
import { stringify as yaml } from 'yaml';
import { like, read } from './read.js';

const cron = (start, end, more) => ({
  type: 'cron',
  metadata: { timezone: 'UTC', start, end, desiredReplicas: '3' },
  ...more,
});
const scaled = (kind, ...triggers) =>
  yaml({
    apiVersion: 'keda.sh/v1alpha1',
    kind,
    metadata: { name: 'web', namespace: 'shop' },
    spec: { triggers },
  });

test.each(['ScaledObject', 'ScaledJob'])(
  'the cron triggers of a %s are a group of windows',
  async (kind) => {
    const { windows, notices } = await read(
      scaled(
        kind,
        cron('0 8 * * *', '0 9 * * *'),
        { type: 'cpu' },
        cron('0 8 28-31 * *', '0 20 1 * *', { name: 'end' }),
      ),
    );
    const common = { timeZone: 'UTC', dst: 'wall-clock', desiredReplicas: 3, group: 'shop/web' };
    expect(windows).toEqual({
      'shop/web/1': { start: '0 8 * * *', end: '0 9 * * *', ...common },
      'shop/web/end': { start: '0 8 28-31 * *', end: '0 20 1 * *', ...common },
    });
    expect(notices).toEqual(like(/"cpu" trigger is left out/));
  },
);

test('the first instant at which its own rule differs is named', async () => {
  const { notices } = await read(scaled('ScaledObject', cron('0 9 * * 1-5', '0 17 * * *')));
  expect(notices).toEqual(
    like(
      /^f:11: .*first differs at 2027-01-08T17:00:00.000Z, when it is active and this window is shut/,
    ),
  );
});
