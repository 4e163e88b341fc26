import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { read } from './read.js';

const job = (name, container, namespace) =>
  JSON.stringify({
    kind: 'Job',
    metadata: { name, namespace },
    spec: { template: { spec: { containers: [{ command: ['work'], ...container }] } } },
  });

const url = (valueFrom) => ({ env: [{ name: 'DATABASE_URL', valueFrom }] });
const secret = (name, more) => url({ secretKeyRef: { name, key: 'url', ...more } });
const variablesOf = ({ jobs }) => Object.values(jobs).map(({ env }) => env.DATABASE_URL.fromEnv);

test.each([
  ['another Secret', job('b', secret('shop'))],
  ['another key', job('b', secret('billing', { key: 'replica' }))],
  ['another namespace', job('b', secret('billing'), 'staging')],
  ['a ConfigMap', job('b', url({ configMapKeyRef: { name: 'billing', key: 'url' } }))],
  ['an optional Secret', job('b', secret('shop', { optional: true }))],
])('a variable that also comes from %s is given two names', async (_, b) => {
  const found = await read({ a: job('a', secret('billing')), b });
  const [first, second] = variablesOf(found);
  expect(first).toBe('DATABASE_URL_4BCA8477');
  expect(second).toMatch(/^DATABASE_URL_[\dA-F]{8}$/);
  expect(second).not.toBe(first);
  expect(found.notices.filter((notice) => notice.includes('collides'))).toEqual([
    expect.stringMatching(`^a:1: .*the Secret "default/billing".*set "${first}"`),
    expect.stringMatching(`^b:1: .*set "${second}"`),
  ]);
});

test('one source keeps the name, however many take it', async () => {
  const found = await read({ a: job('a', secret('db')), b: job('b', secret('db'), 'default') });
  expect(variablesOf(found)).toEqual(['DATABASE_URL', 'DATABASE_URL']);
  expect(found.notices.join()).not.toContain('collides');
});

test('whole Secrets that differ may collide, and the notice says so', async () => {
  const whole = (name) => job(name, { envFrom: [{ secretRef: { name } }] });
  expect((await read({ a: whole('a'), b: whole('b') })).notices).toContainEqual(
    expect.stringMatching(/"default\/a".*"b" takes its own from the Secret "default\/b".*collides/),
  );
});

test("a Service's variable comes from the worker, and stays as written if it is unset", async () => {
  const command = ['echo', '$(DB_SERVICE_HOST):$(DB_SERVICE_PORT)'];
  const { jobs } = await read(job('a', { command }));
  const env = { PATH: process.env.PATH, DB_SERVICE_HOST: 'db' };
  expect(execFileSync('/bin/sh', ['-c', jobs.a.command], { env, encoding: 'utf8' })).toBe(
    'db:$(DB_SERVICE_PORT)\n',
  );
});

test.each([
  [{ args: ['$(DB_SERVICE_HOST)'] }, /args\[0\]: .*"DB_SERVICE_HOST" from a Service/],
  [{ args: ['psql -h $DB_SERVICE_HOST'] }, /"DB_SERVICE_HOST" from a Service/],
  [{ env: [{ name: 'A', value: '$(DB_PORT_5432_TCP_ADDR)' }] }, /value: .*from a Service/],
  [{ args: ['$(TOKEN)'], envFrom: [{ secretRef: { name: 's' } }] }, /"TOKEN" from "envFrom"/],
  [{ args: ['$(REGION)'] }, /\$\(REGION\) stays as written/],
  [{ command: undefined, args: ['$(DB_SERVICE_HOST)'] }, /reach the handler as written/],
])('%j gets a notice', async (container, notice) => {
  expect((await read(job('a', container))).notices).toContainEqual(expect.stringMatching(notice));
});

test("a shell's $(date) and an escaped $$(NAME) get none", async () => {
  const { notices } = await read(job('a', { args: ['$(date)', '$$(NAME)'] }));
  expect(notices).toEqual([expect.stringContaining('images are not run')]);
});
