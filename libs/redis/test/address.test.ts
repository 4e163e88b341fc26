import { expect, test } from 'vitest';
import { connect } from '#engine';
import { parseAddress } from '../src/address.js';

test.each([
  ['rediss://host?rejectunauthorized=false', 'did you mean "rejectUnauthorized"?'],
  ['redis://host?ssl=true', 'unknown option "ssl" is ignored; for TLS, begin it with rediss://'],
  ['redis://host?ca=/absent.pem', '"ca" is ignored; for TLS, begin it with rediss://'],
  ['/run/redis.sock?timeout=hunter2&timeout=2', 'unknown option "timeout"'],
  ['redis://host?constructor=1', 'unknown option "constructor"'],
  ['redis://host?password=a&hunter2', 'write "&" in a password as %26'],
  ['rediss://host?rejectUnauthorized=0', 'certificate is not checked'],
])('%s gets a warning', (url, warning) => {
  const { warnings } = parseAddress(url);
  expect(warnings).toEqual([expect.stringContaining(warning)]);
  expect(warnings[0]).not.toContain('hunter2');
});

test('what comes before the host wins over an option', () => {
  expect(parseAddress('redis://me:a@host/2?username=you&password=b&db=3&family=6')).toMatchObject({
    access: { username: 'me', password: 'a', db: 2, family: 6 },
    warnings: [],
  });
  expect(parseAddress('redis://host?password=b&db=3').access).toEqual({ password: 'b', db: 3 });
});

test.each([
  [{ redis: '127.0.0.1:6379' }, 'did you mean redis://127.0.0.1:6379?'],
  [{ redis: 'redis://127.0.0.1:1?db=hunter2' }, '"db" must be a database number'],
  [{ redis: 'rediss://127.0.0.1:1?rejectUnauthorized=hunter2' }, 'must be true or false'],
  [{ redis: 'rediss://127.0.0.1:1?ca=/absent.pem' }, 'cannot be read (ENOENT)'],
  [{ redis: 'rediss://127.0.0.1:1', tls: { ca: '/path/ca.pem' } }, 'no certificate in PEM form'],
  [{ redis: 'rediss://127.0.0.1:1', tls: { key: 'hunter2' } }, 'TLS options cannot be used'],
  [{ redis: 'rediss://127.0.0.1:1', tls: { serverName: 'a' } }, 'did you mean "servername"?'],
])('%j is refused', async (options, message) => {
  const error = await connect(options).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'InvalidInput', message: expect.stringContaining(message) });
  expect(error.message).not.toContain('hunter2');
});
