import { expect, test } from 'vitest';
import { parseAddress } from '../../redis/src/address.js';
import { hidePasswords } from '../src/masking.js';

test.each([
  ['redis://:hunter2@host: no such file', 'redis://***@host: no such file'],
  ['/cwd/redis:/user:hunter2@host', '/cwd/redis:/***@host'],
  ['rediss+sentinel://me:hun@ter/2#@a,b/jobs', 'rediss+sentinel://***@a,b/jobs'],
  ['redis://user:1/hunter2@host', 'redis://***@host'],
  ['redis://hunter2@host', 'redis://***@host'],
  ["'redis://:hunter 2@host' is unknown", "'redis://***@host' is unknown"],
  ['redis://:my password=2@host', 'redis://***@host'],
  ['redis://[user:hunter2@host', 'redis://***@host'],
  ['redis://a:6379,redis://:hunter2@b', 'redis://a:6379,redis://***@b'],
  ['got "postgres://me:hunter2@db/app"', 'got "postgres://***@db/app"'],
  ['redis://host:6379?password=hun@ter2&db=1', 'redis://host:6379?password=***&db=1'],
  [
    'redis://host?sentinelPassword=a"b: no such file',
    'redis://host?sentinelPassword=***: no such file',
  ],
  ['got "rediss://host?passphrase=hunter2"', 'got "rediss://host?passphrase=***"'],
])('%s is masked', (text, shown) => {
  expect(hidePasswords(text)).toBe(shown);
});

test.each([
  'rediss://host:6380?ca=/home/me@corp/ca.pem: no such file',
  'redis://host:6379 is unknown; write to ops@example.com',
  'redis://host: no such file in /home/me@corp',
  'got ["redis://host","ops@example.com"]',
  'https://registry.example.com:8443/@scope/name',
  'expected password= and a value',
])('%s is left alone', (text) => {
  expect(hidePasswords(text)).toBe(text);
});

test.each(['127.0.0.1:6379', 'localhost', 'redis://:hunter2%@host'])(
  'the hint about the URL %s is left alone',
  async (url) => {
    const { message } = await Promise.resolve(url)
      .then(parseAddress)
      .catch((error) => error);
    expect(message).toContain('expected redis://[user:password@]host[:port]');
    expect(hidePasswords(message)).toBe(message);
  },
);
