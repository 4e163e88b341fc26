import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { createWorld } from '../../../test/support/world.js';
import { describeThrown, firstLinesOf } from '../src/executors/thrown.js';

const refuse = () => {
  throw new Error('trap');
};
const errorWith = (properties) => Object.defineProperties(new Error('odd'), properties);

function revoked() {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  return proxy;
}

function cycle() {
  const error = new Error('a');
  error.cause = new Error('b', { cause: error });
  return error;
}

function chain(length) {
  let error = new Error('root');
  for (let link = 1; link < length; link++) error = new Error('link', { cause: error });
  return error;
}

const endless = () => errorWith({ cause: { get: endless } });

const THROWN = {
  'an error whose stack is null': [errorWith({ stack: { value: null } }), /^Error: odd$/],
  'an error whose stack is a number': [errorWith({ stack: { value: 7 } }), /^Error: odd$/],
  'an error whose message is a symbol': [errorWith({ message: { value: Symbol('s') } }), /\(s\)/],
  'an error whose getters throw': [
    errorWith(
      Object.fromEntries(
        ['stack', 'message', 'name', 'cause', 'errors'].map((key) => [key, { get: refuse }]),
      ),
    ),
    /^Error$/,
  ],
  'an error from another realm': [runInNewContext('new TypeError("far")'), /^TypeError: far\n +at/],
  'a proxy whose traps throw': [new Proxy({}, { get: refuse, getPrototypeOf: refuse }), /\S/],
  'a revoked proxy': [revoked(), /\S/],
  'an object that cannot be inspected': [
    { [Symbol.for('nodejs.util.inspect.custom')]: refuse },
    /cannot be shown/,
  ],
  'an object with no prototype': [Object.create(null), /null prototype/],
  undefined: [undefined, /^undefined$/],
  'a symbol': [Symbol('s'), /^Symbol\(s\)$/],
  'a bigint': [1n, /^1n$/],
  'a huge message': [new Error('x'.repeat(2e7), { cause: 'why' }), /^Error: x+…\nCaused by: why$/],
  'causes without end': [endless(), /\(many more\)/],
};

test('whatever is thrown fails its attempt, and the worker goes on', async () => {
  const world = await createWorld();
  await world.startWorker({
    then: ({ payload }) => {
      throw THROWN[payload][0];
    },
  });
  for (const [name, [, error]] of Object.entries(THROWN)) {
    const { id } = await world.ledger.enqueue('work', name, { backoffLimit: 0 });
    const { attemptHistory } = await world.reaches(id, { state: 'failed' });
    expect(attemptHistory, name).toMatchObject([
      { cause: 'Error', error: expect.stringMatching(error) },
    ]);
    expect(attemptHistory[0].error.length, name).toBeLessThanOrEqual(4096);
  }
});

test.each([
  ['a cycle', cycle(), ['Error: a', 'Error: b']],
  ['a cause that is no error', new Error('a', { cause: { n: 1 } }), ['Error: a', '{ n: 1 }']],
  [
    'an AggregateError',
    Object.assign(new AggregateError([chain(2), 'text']), { code: 'ECONNREFUSED' }),
    ['AggregateError (ECONNREFUSED)', 'Error: link', 'text', 'Error: root'],
  ],
  [
    'a SuppressedError',
    Object.assign(new Error('s'), { name: 'SuppressedError', error: 'a', suppressed: 'b' }),
    ['SuppressedError: s', 'a', 'b'],
  ],
  [
    "an API's answer",
    new Error('a', { cause: { error: { message: 'quota', code: 'E1' } } }),
    ['Error: a', '{ error: [Object] }', 'Error: quota (E1)'],
  ],
  ['a plain list', { errors: [{ message: 'quota' }] }, ['{ errors: [Array] }', 'Error: quota']],
  [
    'a map by field',
    errorWith({ errors: { value: { f: chain(1) } } }),
    ['Error: odd', 'Error: root'],
  ],
  ['a VError', errorWith({ cause: { value: () => chain(1) } }), ['Error: odd', 'Error: root']],
  ['a long chain', chain(100), [...Array(11).fill('Error: link'), '(88 more)', 'Error: root']],
])('the inner errors of %s are listed', (_, thrown, lines) => {
  expect(firstLinesOf(describeThrown(thrown))).toEqual(lines);
});

test.each([
  Object.assign(new Error('401'), { authorization: 'hunter2' }),
  { message: '401', request: 'hunter2' },
  { status: 401, accessToken: 'hunter2', config: { data: 'hunter2' } },
  { error: { message: '401', sent: 'hunter2' }, url: 'https://example.com/hunter2' },
])('what a client hangs on an inner error is left out (%#)', (cause) => {
  const description = describeThrown(new Error('a', { cause }));
  expect(description).toContain('401');
  expect(description).not.toContain('hunter2');
});

test.each([
  'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: inner',
  'Traceback (most recent call last):\nValueError: odd',
  'java.io.IOException: inner\n\tat A.main(A.java:1)',
])('a stack from another language is kept whole (%#)', (value) => {
  expect(describeThrown(errorWith({ stack: { value } }))).toBe(`Error: odd\n${value}`);
});

test('inner errors are in the record, explain and the log, which says whose run it is', async () => {
  const world = await createWorld();
  const labels = { tenant: '42' };
  await world.ledger.schedules.apply({
    bill: { runOnStart: true, job: 'work', labels, backoffLimit: 0 },
  });
  await world.startWorker({
    then: () => Promise.reject(new Error('a', { cause: new Error('b') })),
  });
  const [{ id }] = await world.runs('bill');
  const error = expect.stringMatching(/^Error: a\n +at .*\nCaused by: Error: b\n +at /s);
  await world.reaches(id, { state: 'failed', attemptHistory: [{ error }] });

  expect(JSON.stringify(await world.ledger.runs.explain(id))).toContain(
    String.raw`\"a\", caused by \"b\"`,
  );
  for (const message of ['attempt failed', 'failed']) {
    await expect
      .poll(() => world.logs.find((line) => line.message === message))
      .toMatchObject({ run: id, job: 'work', schedule: 'bill', labels, error });
  }
});

test('the log of an enqueued attempt that times out has its job and labels', async () => {
  const world = await createWorld();
  await world.startWorker({ then: ({ signal }) => new Promise((end) => (signal.onabort = end)) });
  const labels = { tenant: '42' };
  await world.ledger.enqueue('work', null, { labels, attemptTimeoutSeconds: 0.05 });
  await expect
    .poll(() => world.logs.find(({ message }) => message.startsWith('stopping')))
    .toMatchObject({ job: 'work', labels });
});
