import { expect, test } from 'vitest';
import { stringify as yaml } from 'yaml';
import { read } from './read.js';

const object = (kind, name, spec) =>
  yaml({ apiVersion: 'kubeless.io/v1beta1', kind, metadata: { name }, spec });
const trigger = (name) =>
  object('CronJobTrigger', name, {
    'function-name': 'fn',
    schedule: '0 * * * *',
    payload: { name: 7 },
  });
const resources = { limits: { memory: '64Mi' } };
const fn = object('Function', 'fn', {
  timeout: '30',
  deployment: { spec: { template: { spec: { containers: [{ name: '', resources }] } } } },
});

test.each([
  [{ a: fn, b: trigger('x'), c: trigger('y') }],
  [{ a: [trigger('x'), trigger('y'), fn].join('---\n') }],
])('triggers share a function, in either order %#', async (files) => {
  const want = {
    cron: '0 * * * *',
    dst: 'wall-clock',
    concurrencyPolicy: 'Allow',
    successfulJobsHistoryLimit: 3,
    failedJobsHistoryLimit: 1,
    job: 'fn',
    payload: { name: 7 },
    activeDeadlineSeconds: 30,
    resources,
  };
  expect((await read(files)).schedules).toEqual({ x: want, y: want });
});

test('the timeout is 180 s by default, and unknown without the function', async () => {
  const both = await read({ a: trigger('x'), b: object('Function', 'fn', { handler: 'a.b' }) });
  expect(both.schedules.x.activeDeadlineSeconds).toBe(180);
  expect((await read(trigger('x'))).notices).toContainEqual(
    expect.stringMatching(/not in the files/),
  );
});
