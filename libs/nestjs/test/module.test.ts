import 'reflect-metadata';
import { Inject, Logger, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { defineJob } from '#core';
import { gate } from '../../../test/support/handlers.js';
import { createWorld } from '../../../test/support/world.js';
import { CronledgerHealth, CronledgerModule, Handle, Ledger, Schedule } from '../src/index.js';

// test/package compiles real decorator syntax, in Nest 11 and 12.
async function startApp({ redis, prefix, logger }, providers, options) {
  class App {}
  Module({ imports: [CronledgerModule.forRoot({ redis, prefix, logger, ...options })], providers })(
    App,
  );
  const app = await NestFactory.createApplicationContext(App, {
    logger: false,
    abortOnError: false,
  });
  let closing;
  const close = () => (closing ??= app.close());
  onTestFinished(close);
  return { get: (token) => app.get(token), close };
}

test('three replicas fire each tick once', async () => {
  const world = await createWorld();
  const ids = [];
  class Base {
    tick({ id }) {
      ids.push(id);
    }
  }
  class Reports extends Base {}
  Schedule('tick', { every: '1s', runOnStart: true, queue: 'own' })(Base.prototype, 'tick');
  const apps = await Promise.all(
    [1, 2, 3].map(() => startApp(world, [Reports, { provide: 'alias', useExisting: Reports }])),
  );
  await expect.poll(() => ids.length).toBeGreaterThan(2);
  expect(await apps[0].get(CronledgerHealth).check()).toEqual({ cronledger: { status: 'up' } });
  await Promise.all(apps.map((app) => app.close()));
  expect(ids.toSorted()).toEqual(
    (await world.runs('tick', 'succeeded')).map(({ id }) => id).sort(),
  );
  expect(ids.filter((id) => id.startsWith('run_'))).toHaveLength(1);
});

test('the worker starts after the providers, drains before them, and the client outlasts both', async () => {
  const world = await createWorld();
  const events = [];
  const { opened, open } = gate();
  class Billing {
    constructor(ledger) {
      this.ledger = ledger;
    }
    onApplicationBootstrap = () =>
      new Promise((resolve) => setTimeout(resolve, 200)).then(() => events.push('ready'));
    onModuleDestroy = () => events.push('destroyed');
    onApplicationShutdown = () => this.ledger.ping().then(() => events.push('still connected'));
    async bill() {
      events.push('started');
      await opened;
      events.push('ended');
    }
  }
  Inject(Ledger)(Billing, undefined, 0);
  Handle('bill')(Billing.prototype, 'bill');
  await world.ledger.enqueue('bill');
  const app = await startApp(world, [Billing]);
  const health = app.get(CronledgerHealth);
  await expect.poll(() => events).toContain('started');
  const closed = app.close();
  await expect
    .poll(() => health.check('jobs'))
    .toEqual({ jobs: { status: 'down', message: 'the application is stopping' } });
  open();
  await closed;
  expect(events).toEqual(['ready', 'started', 'ended', 'destroyed', 'still connected']);
});

test('a mistake stops the start, and changes no schedule', async () => {
  const world = await createWorld();
  class Isolated {
    run() {}
  }
  Handle(defineJob('render', { isolation: 'process' }))(Isolated.prototype, 'run');
  Schedule('a', { every: '1h' })(Isolated.prototype, 'run');
  await expect(startApp(world, [Isolated])).rejects.toThrow(
    /^worker.rootModule: "render" has "isolation: process"/,
  );
  await expect(startApp(world, [], { worker: { rootModule: 1 } })).rejects.toThrow(
    /^worker.rootModule: expected the path of a file/,
  );
  await expect(startApp(world, [], { prefx: 'a' })).rejects.toThrow(/did you mean "prefix"/);
  expect(await world.ledger.schedules.list()).toEqual([]);
});

test('a method that another decorator wraps is found, and a class provided twice is one handler', async () => {
  const world = await createWorld();
  const Doubled = (_prototype, _name, { value }) => ({ value: () => 2 * value() });
  const method = Symbol();
  class Jobs {
    @Doubled @Handle('wrapped') work() {
      return 21;
    }
    @Handle('symbol') [method]() {
      return 1;
    }
  }
  await startApp(world, [Jobs, { provide: 'again', useClass: Jobs }]);
  const resultOf = async (job) => world.ledger.runs.result((await world.ledger.enqueue(job)).id);
  expect([await resultOf('wrapped'), await resultOf('symbol')]).toEqual([42, 1]);
});

test('a schedule that needs a child is warned of, where there is no rootModule', async () => {
  const warn = vi.spyOn(Logger.prototype, 'warn');
  class Jobs {
    @Schedule('render', { cron: '@yearly', isolation: 'process' }) work() {}
  }
  await startApp(await createWorld(), [Jobs]);
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/^worker.rootModule: .*"render"/)]]);
});
