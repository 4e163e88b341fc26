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

class Options {
  validate() {}
  get valid() {
    return true;
  }
}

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
  ['a DataView', new DataView(new ArrayBuffer(1))],
  ['a URLSearchParams', new URLSearchParams('a=1')],
  ['a Headers', new Headers({ a: '1' })],
  ['a Blob', new Blob(['x'])],
  ['an Array Iterator', [1].values()],
  ['an object with only private fields', new Money()],
];

// Refused in a payload, and written as JSON writes them in a result.
const DISTORTED = [
  ['NaN', NaN],
  ['Infinity', Infinity],
  ['a function', () => 1],
  ['a symbol', Symbol('a')],
];

test.each([...LOST, ...DISTORTED])('a payload cannot hold %s', (name, value) => {
  expect(() => toStoredPayload(value)).toThrow(`cannot hold ${name}`);
  expect(() => toStoredPayload([{ v: value }])).toThrow(`cannot hold ${name} (at "v")`);
});

const KEPT = [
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
  [Uint8Array.of(1, 2), { 0: 1, 1: 2 }],
  [new Uint8Array(), {}],
  [new Date(NaN), null],
  [Object(NaN), null],
  [Object(''), ''],
  [{ [Symbol('a')]: 1 }, {}],
  [Object.create({ a: 1 }), {}],
  [{ [Symbol.toStringTag]: 'Options' }, {}],
];

test.each(KEPT)('what has a form in JSON is stored in it (%#)', (value, stored) => {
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

test('any other result or progress is kept as JSON writes it', async () => {
  const world = await createWorld();
  const cases = [
    ...KEPT,
    [
      { rows: 0, avg: NaN, max: -Infinity },
      { rows: 0, avg: null, max: null },
    ],
    [{ id: 1, close() {}, tag: Symbol('a') }, { id: 1 }],
    [[() => 1], [null]],
  ];
  const value = cases.map(([given]) => given);
  await world.startWorker({ then: ({ progress }) => (progress(value), value) });
  const { id } = await world.ledger.enqueue('work');
  const { result, progress } = await world.reaches(id, { state: 'succeeded' });
  expect([result, progress]).toEqual(Array(2).fill(cases.map(([, stored]) => stored)));
});
