// Redis does not undo a script that fails, so a script must fail before its first write.
import { expect, test } from 'vitest';
import { MINUTE } from '#core';
import { contentsOf, emptyLedger, failureOf, linesNamedBy, request } from './support/failures.js';
import { luaCommand } from './support/lua.js';
import { privateRedis } from './support/private-redis.js';

const redis = privateRedis();

test.each([
  ['no work', { work: undefined }, /#work/],
  ['no queue', { queue: undefined }, /member/],
  ['a delay that is no number', { delayMs: 'soon' }, /request\.delayMs/],
  ['a priority that is no number', { priority: 'high' }, /priority > 0/],
  ['a key with no time to live', { key: 'other' }, /now \+ ttlMs/],
  ['a key with a time to live of zero', { key: 'other', keyTtlMs: 0 }, /ttlMs >= 1/],
  ['a debounce with no key', { debounce: {}, delayMs: 1 }, /\.\. name/],
  ['a label that is a list', { labels: { team: ['x'] } }, /prefix \.\./],
])('a batch whose second run has %s writes nothing, and says where', async (_, fault, line) => {
  const world = await emptyLedger(redis());
  await world.ledger.enqueue('work');
  const first = request('run_001', { key: 'first', keyTtlMs: MINUTE, labels: { team: 'x' } });
  const before = await contentsOf(world);

  const runs = [first, request('run_002', fault)];
  const error = await failureOf(world.home.call('enqueue', { runs }));
  expect(error).toMatchObject({ code: 'RedisRefused' });
  expect(linesNamedBy(error)[0]).toMatch(line);
  expect(await contentsOf(world)).toEqual(before);

  expect((await world.home.call('enqueue', { runs: [first] })).result).toEqual([true]);
  expect(await world.runs()).toHaveLength(2);
});

test('an error names the line of the script itself, below all that it requires', async () => {
  const fail = luaCommand(
    'commands.failing',
    [
      "local Run = require('model.run')",
      "return require('storage.script').run(function(input)",
      '  local run = assert(Run.get(input.id), "no such run")',
      '  return run',
      'end)',
    ].join('\n'),
  );
  await expect(fail(await emptyLedger(redis()), { id: 'absent' })).rejects.toThrow(
    'commands/failing.lua:3: no such run',
  );
});

test('a script that may not make one of its writes makes none', async ({ skip }) => {
  const world = await emptyLedger(redis());
  skip(/redis_version:6/.test(await world.raw.info('server')), 'Redis 6.2 cannot be asked');
  const before = await contentsOf(world);
  await world.raw.acl('SETUSER', 'default', '-zadd');
  const error = await failureOf(world.ledger.enqueue('work'));
  await world.raw.acl('SETUSER', 'default', '+zadd');
  expect(error).toMatchObject({
    code: 'RedisRefused',
    message: expect.stringMatching(/denies its user.*ZADD/),
  });
  expect(await contentsOf(world)).toEqual(before);
});
