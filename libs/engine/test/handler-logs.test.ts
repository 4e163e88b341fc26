import { pino } from 'pino';
import { expect, test } from 'vitest';
import { openLedger } from '#engine';
import { createWorld } from '../../../test/support/world.js';

/** The JSON lines that pino writes for a handler's calls of `run.log`. */
async function logged(then) {
  const lines = [];
  const logger = pino({ name: 'app' }, { write: (line) => lines.push(line) }).child({ zone: 'a' });
  const world = await createWorld();
  const on = await world.open((options) => openLedger({ ...options, logger }));
  await world.startWorker({ on, then });
  const { id } = await world.ledger.enqueue('work');
  await world.ledger.runs.result(id);
  return { id, lines: lines.filter((line) => line.includes('"attempt":')) };
}

test("a handler's fields cannot pass for the line's own, and none is lost", async () => {
  const names = ['level', 'msg', 'time', 'pid', 'hostname', 'name', 'zone', 'run', 'attempt'];
  const fields = Object.fromEntries([...names, 'stream', 'fields'].map((name) => [name, 'mine']));
  const { id, lines } = await logged(({ log }) => log('x', { ...fields, n: 1 }));

  const record = JSON.parse(lines[0]);
  expect(record).toMatchObject({ level: 30, msg: 'x', name: 'app', zone: 'a', run: id, n: 1 });
  expect(record.fields).toEqual(fields);
  // A key that was there twice would be gone from this.
  expect(`${JSON.stringify(record)}\n`).toBe(lines[0]);
});

test('fields that look like a request do not replace the line', async () => {
  const { id, lines } = await logged(({ log }) => log('x', { method: 1, headers: 1, socket: 1 }));
  expect(JSON.parse(lines[0])).toMatchObject({ run: id, method: 1, fields: { socket: 1 } });
});

test('any value can be logged, and an error shows its causes but not its request', async () => {
  const error = Object.assign(new Error('a', { cause: new Error('b') }), {
    toJSON: () => ({ authorization: 'hunter2' }),
  });
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  const { lines } = await logged(({ log }) => {
    log.error(error);
    log('x', { error, ids: new Set([1n]), pattern: /p/, ratio: NaN });
    log('x', ['a']);
    log('x', proxy);
  });
  const summary = 'Error: a; caused by Error: b';
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { level: 50, error: summary },
    { error: summary, ids: ['1'], pattern: '/p/', ratio: 'NaN' },
    { value: ['a'] },
    { msg: 'x' },
  ]);
});
