import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { causes } from '../support/handlers.js';
import { mainOf, startNode, storeFlags } from '../support/processes.js';
import { scratchFolder } from '../support/scratch.js';
import { createWorld } from '../support/world.js';

const HANDLERS = `
import { setTimeout as sleep } from 'node:timers/promises';

const fail = () => { throw new Error('stray', { cause: new Error('inner') }); };

// Made outside any attempt, as a shared connection's callbacks are.
let armed = false;
setInterval(() => armed && ((armed = false), fail()), 10).unref();

const WAYS = {
  exception: () => setTimeout(fail),
  rejection: () => sleep(1).then(fail),
  proxy: () => setTimeout(() => { throw new Proxy({}, { getPrototypeOf: fail }); }),
  shared: () => (armed = true),
  early: ({ signal }) => (setTimeout(fail), (signal.onabort = () => process.exit(0))),
  exit: () => process.exit(0),
};

export default {
  deaf: () => sleep(60_000),
  wait: ({ signal }) => sleep(60_000, undefined, { signal }),
  crash: ({ payload, signal }) => (WAYS[payload]({ signal }), sleep(60_000, undefined, { signal })),
};
`;

const OWN_PROCESS = `
import { connect } from '${pathToFileURL(resolve('dist/libs/engine/src/public.js'))}';
import handlers from './handlers.mjs';

const [redis, prefix, event] = process.argv.slice(2);
const ledger = await connect({ redis, prefix });
await ledger.startWorker({ handlers, shutdownTimeoutSeconds: 0, leaseSeconds: 2 });
process.on('uncaughtExceptionMonitor', () => console.error('monitored'));
if (event) process.once(event, () => ledger.close().then(() => process.exit(1)));
`;

/** Lets a handler crash the worker that `argsOf` starts, beside an innocent one. */
async function crash(way, argsOf, beside = 'wait') {
  const world = await createWorld();
  const cwd = scratchFolder({ 'handlers.mjs': HANDLERS, 'own.mjs': OWN_PROCESS });
  const worker = startNode(argsOf(world), { cwd });
  const bystander = await world.ledger.enqueue(beside);
  await world.reaches(bystander.id, { state: 'running' });
  const { id } = await world.ledger.enqueue('crash', way, { backoffLimit: 0 });
  const ended = await worker.ended;
  // Its sweep ends the leases of a worker that did not report.
  await world.ledger.startProducer();
  return {
    ...ended,
    culprit: await world.reaches(id, { state: 'failed', reason: 'BackoffLimitExceeded' }),
    innocent: await world.reaches(bystander.id, { state: 'waiting' }),
  };
}

const application = (world) => [
  mainOf('worker'),
  ...storeFlags(world),
  ...['--handlers', 'handlers.mjs', '--shutdown-timeout-seconds', '0', '--lease-seconds', '2'],
];

const own =
  (...event) =>
  ({ redis, prefix }) => ['own.mjs', redis, prefix, ...event];

const UNCAUGHT = /^Uncaught Error: stray\n.*Caused by: Error: inner/s;

test.each([
  ['the worker', 'exception', application, UNCAUGHT],
  ['the worker', 'rejection', application, UNCAUGHT],
  ['the worker', 'proxy', application, /^Uncaught /],
  ['a program that closes its ledger', 'exception', own('uncaughtException'), UNCAUGHT],
  ['a program that closes its ledger', 'rejection', own('unhandledRejection'), UNCAUGHT],
])('in %s, an uncaught %s costs only its own attempt', async (_, way, argsOf, error) => {
  const { status, culprit, innocent } = await crash(way, argsOf);
  expect(status).toBe(1);
  expect(culprit.attemptHistory).toMatchObject([
    { cause: 'Error', error: expect.stringMatching(error) },
  ]);
  expect(causes(innocent)).toEqual(['Shutdown']);
});

test('an error of unknown origin counts for each inline attempt that the drain cuts off', async () => {
  const { culprit, innocent } = await crash('shared', application);
  const attempt = { cause: 'Error', error: expect.stringMatching(/unknown origin: Error: stray/) };
  expect([culprit, innocent]).toMatchObject(Array(2).fill({ attemptHistory: [attempt] }));
});

test.each([
  ['exception', 'deaf'],
  ['rejection', 'wait'],
])('with no listener, an uncaught %s ends a program once it is reported', async (way, beside) => {
  const { status, stderr, culprit, innocent } = await crash(way, own(), beside);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^Error: stray\n.*^Node\.js v/ms);
  expect(stderr.match(/monitored/g)).toHaveLength(1);
  expect(culprit.attemptHistory).toMatchObject([
    { cause: 'Error', error: expect.stringMatching(UNCAUGHT) },
  ]);
  expect(causes(innocent)).toEqual(['Shutdown']);
});

test('a program that exits meanwhile still prints the error, and fails', async () => {
  const { status, stderr } = await crash('early', own());
  expect([status, stderr]).toEqual([1, expect.stringContaining('Error: stray')]);
});

test('process.exit ends the worker at once, and its attempts count as lost', async () => {
  const { status, culprit, innocent } = await crash('exit', application);
  expect([status, causes(culprit), causes(innocent)]).toEqual([0, ['WorkerLost'], ['WorkerLost']]);
});

test('a worker that has stopped leaves no listener on the process', async () => {
  const world = await createWorld();
  const counts = () =>
    ['uncaughtException', 'uncaughtExceptionMonitor', 'unhandledRejection', 'newListener'].map(
      (event) => process.listenerCount(event),
    );
  const before = counts();
  await (await world.startWorker({})).stop();
  expect(counts()).toEqual(before);
});
