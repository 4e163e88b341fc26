import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { NonRetryableError } from '#engine';
import { causes, fail, gate } from '../../../test/support/handlers.js';
import { project } from '../../../test/support/journal.js';
import { isRunning } from '../../../test/support/processes.js';
import { createWorld } from '../../../test/support/world.js';

const HANDLERS = `
import { NonRetryableError } from 'cronledger';
export default {
  pid: () => process.pid,
  big: () => 'x'.repeat(70_000),
  fail() { throw new RangeError('no luck'); },
  refuse() { throw new NonRetryableError('no'); },
  spin(run) { run.progress(process.pid); setTimeout(() => { for (;;); }, 20); return new Promise(() => {}); },
};`;

async function withWorker(options, defaults) {
  const world = await createWorld();
  await world.startWorker(options);
  const run = async (job, more) => {
    const { id } = await world.ledger.enqueue(job, null, { backoffLimit: 0, ...defaults, ...more });
    return world.reaches(id, { finishedAt: expect.any(String) });
  };
  return { world, run };
}

describe.each(['inline', 'process'])('with isolation %s', (isolation) => {
  const start = (...middleware) =>
    withWorker({ handlers: project({ 'h.js': HANDLERS }).file('h.js'), middleware }, { isolation });

  test('middleware wraps a handler, outermost first, and may replace its result', async () => {
    const steps = [];
    const step = (name, then) => async (run, next) => {
      steps.push(`${name} ${run.job}`);
      const result = await next();
      steps.push(name);
      return then(result);
    };
    const { run } = await start(
      step('outer', (pid) => (pid === undefined ? undefined : { pid })),
      step('inner', () => undefined),
    );
    const { result } = await run('pid');
    expect(steps).toEqual(['outer pid', 'inner pid', 'inner', 'outer']);
    expect(result.pid === process.pid).toBe(isolation === 'inline');
  });

  test('a failure passes through as it is, unless it is caught or replaced', async () => {
    const seen = [];
    let onError = (error) => Promise.reject(error);
    const { run, world } = await start((_, next) =>
      next().catch((error) => (seen.push(error), onError(error))),
    );
    const errorOf = ({ attemptHistory }) => attemptHistory.at(-1).error;
    expect(errorOf(await run('fail'))).toMatch(/^RangeError: no luck\n.*h\.js/);
    expect(await run('refuse', { backoffLimit: 3 })).toMatchObject({
      attempts: 1,
      state: 'failed',
    });
    expect(seen[0].message).toContain('no luck');
    expect(seen[1].name).toBe('NonRetryableError');
    await expect(world.ledger.runs.result((await run('big')).id)).rejects.toMatchObject({
      code: 'ResultNotKept',
    });

    onError = () => undefined;
    expect((await run('fail')).state).toBe('succeeded');
    onError = () => 'fallback';
    expect(await run('fail')).toMatchObject({ state: 'succeeded', result: 'fallback' });
    onError = () => Promise.reject(new NonRetryableError('give up'));
    const replaced = await run('fail', { backoffLimit: 3 });
    expect([replaced.attempts, errorOf(replaced)]).toEqual([1, expect.stringContaining('give up')]);
  });

  test('middleware may leave the handler out, but may not call it twice', async () => {
    let middleware = () => 'cached';
    const { run } = await start((...given) => middleware(...given));
    expect((await run('fail')).result).toBe('cached');
    middleware = (_, next) => next().then(next);
    expect((await run('pid')).attemptHistory[0].error).toContain('may call next once');
  });
});

test('an isolated handler is still killed at its deadline', async () => {
  const seen = [];
  const { run } = await withWorker({
    handlers: project({ 'h.js': HANDLERS }).file('h.js'),
    middleware: [(_, next) => next().catch(({ code }) => seen.push(code))],
  });
  const ended = await run('spin', { attemptTimeoutSeconds: 2, terminationGracePeriodSeconds: 2 });
  expect(causes(ended)).toEqual(['Timeout']);
  expect(isRunning(ended.progress)).toBe(false);
  await expect.poll(() => seen).toEqual(['Timeout']);
});

test('an inline handler runs in the async context of its middleware', async () => {
  const tenant = new AsyncLocalStorage();
  const { run } = await withWorker({
    then: () => tenant.getStore(),
    middleware: [(_, next) => tenant.run('acme', next)],
  });
  expect((await run('work')).result).toBe('acme');
});

test.each([
  ['later', () => nextTurn().then(fail)],
  ['at once', () => JSON.parse('no luck')],
])('a handler that fails %s is no success because next was not awaited', async (_, then) => {
  const { run } = await withWorker({ then, middleware: [(__, next) => void next()] });
  expect((await run('work')).attemptHistory[0].error).toContain('no luck');
});

test('an attempt lasts until its handler ends, though its middleware has thrown', async () => {
  const { opened, open } = gate();
  const thrown = gate();
  const { world } = await withWorker({
    then: () => opened,
    middleware: [(_, next) => (next(), thrown.open(), fail())],
  });
  const { id } = await world.ledger.enqueue('work', null, { backoffLimit: 0 });
  await thrown.opened;
  expect((await world.ledger.runs.get(id)).state).toBe('running');
  open();
  await world.reaches(id, { state: 'failed' });
});

test('middleware that is not a list of functions is refused', async () => {
  const world = await createWorld();
  await expect(world.startWorker({ middleware: [{}] })).rejects.toThrow(
    'middleware[0]: expected a function',
  );
  await expect(world.startWorker({ middleware: () => {} })).rejects.toThrow('a list of functions');
});
