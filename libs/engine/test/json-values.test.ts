import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { toStoredPayload } from '#core';
import { createWorld } from '../../../test/support/world.js';

class Money {
  #cents = 1;
  get cents() {
    return this.#cents;
  }
}

class Point {
  x = 1;
  move() {}
}

class Options {}

const HIDDEN = 'an object with only private, inherited or symbol fields';

const LOST = [
  ['an Error', new Error('x')],
  ['an Error', Object.assign(new TypeError('x'), { code: 'E' })],
  ['a DOMException', new DOMException('x')],
  ['a Map', runInNewContext('new Map([[1, 2]])')],
  ['a Set', new Set([1])],
  ['a WeakMap', new WeakMap()],
  ['a RegExp', /x/],
  ['a Promise', Promise.resolve(1)],
  ['an ArrayBuffer', new ArrayBuffer(1)],
  ['a Uint8Array', Uint8Array.of(1)],
  ['a URLSearchParams', new URLSearchParams('a=1')],
  ['a Headers', new Headers({ a: '1' })],
  ['a Blob', new Blob(['x'])],
  ['an Array Iterator', [1].values()],
  ['an invalid date', new Date(NaN)],
  ['NaN', Object(NaN)],
  ['Infinity', Infinity],
  ['a function', () => 1],
  [HIDDEN, new Money()],
  [HIDDEN, Object.create({ a: 1 })],
  [HIDDEN, { [Symbol('a')]: 1 }],
];

test.each(LOST)('a payload cannot hold %s', (name, value) => {
  expect(() => toStoredPayload(value)).toThrow(`cannot hold ${name}`);
  expect(() => toStoredPayload([{ v: value }])).toThrow(`cannot hold ${name} (at "v")`);
});

test.each([
  [new Date(0), '1970-01-01T00:00:00.000Z'],
  [new URL('https://example.com/'), 'https://example.com/'],
  [Buffer.of(1), { type: 'Buffer', data: [1] }],
  [Object.assign(new Error('x'), { toJSON: () => 'x' }), 'x'],
  [new Point(), { x: 1 }],
  [new Options(), {}],
  [Object.create(null), {}],
  [runInNewContext('({})'), {}],
  [Object('text'), 'text'],
  [{ a: undefined }, {}],
  [[undefined], [null]],
])('what has a form in JSON is stored in it (%#)', (value, stored) => {
  expect(toStoredPayload({ v: value })).toStrictEqual({ v: stored });
});

test("a long list's size is that of its JSON", () => {
  expect(toStoredPayload(Array(400_000).fill(0))).toHaveLength(400_000);
  expect(() => toStoredPayload(Array(600_000).fill(0))).toThrow('at most 1 MiB');
});

test('enqueue and apply refuse such a payload, and store nothing', async () => {
  const world = await createWorld();
  const payload = { v: new Error('x') };
  const refusal = { code: 'InvalidInput', message: expect.stringContaining('an Error') };
  await expect(world.ledger.enqueue('work', payload)).rejects.toMatchObject(refusal);
  await expect(
    world.ledger.schedules.apply({ a: { runOnStart: true, job: 'work', payload } }),
  ).rejects.toMatchObject(refusal);
  expect(await world.runs()).toEqual([]);
});

test('such a result or progress is not kept, and the log says why', async () => {
  const world = await createWorld();
  await world.startWorker({
    then: ({ payload, progress }) => {
      const value = { v: LOST[payload][1] };
      progress(value);
      return value;
    },
  });
  const runs = await world.ledger.enqueueMany(LOST.map((_, payload) => ({ job: 'work', payload })));
  for (const [index, { id }] of runs.entries()) {
    await expect(world.ledger.runs.result(id)).rejects.toMatchObject({ code: 'ResultNotKept' });
    await world.reaches(id, { state: 'succeeded', result: null, progress: null });
    expect((await world.output(id)).at(-1)).toContain(LOST[index][0]);
  }
});
