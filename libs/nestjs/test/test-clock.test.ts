import { Inject, Injectable, Module } from '@nestjs/common';
import { expect, test, vi } from 'vitest';
import { defineJob } from '#core';
import {
  CRONLEDGER_OPTIONS,
  CronledgerHealth,
  CronledgerModule,
  Handle,
  Ledger,
  Schedule,
} from '../src/index.js';
import { moduleOf, startOnClock, testLedger } from './app.js';

const mail = defineJob('mail', { isolation: 'process', queue: 'mail' });

@Injectable()
class Mailer {
  send() {
    return 'real';
  }
}

@Injectable()
class Digests {
  constructor(
    @Inject(Ledger) readonly ledger,
    @Inject(Mailer) readonly mailer,
  ) {}

  @Schedule('digests', { cron: '0 7 * * *' })
  async fanOut({ scheduledAt }) {
    await this.ledger.enqueue(mail, scheduledAt.toISOString());
  }

  @Handle(mail)
  send({ payload }) {
    return this.mailer.send(payload);
  }
}

function appWith(asyncOptions) {
  @Module({ imports: [CronledgerModule.forRootAsync(asyncOptions)], providers: [Mailer, Digests] })
  class App {}
  return App;
}

test.each([
  ['a child and alerts', { worker: { rootModule: 'nowhere.js' }, alerts: { webhook: undefined } }],
  ['no worker or producer', { worker: false, producer: false, redis: '' }],
])('an application with %s runs on the clock, with its mocks', async (_name, options) => {
  vi.stubEnv('REDIS_URL', undefined);
  const send = vi.fn();
  const { app, clock } = await startOnClock(appWith({ useFactory: () => options }), {
    override: (builder) => builder.overrideProvider(Mailer).useValue({ send }),
  });
  await clock.advance('2d');
  expect(send.mock.calls).toEqual([['2027-01-01T07:00:00.000Z'], ['2027-01-02T07:00:00.000Z']]);
  expect(await app.get(CronledgerHealth).check()).toEqual({ cronledger: { status: 'up' } });
});

test('options can come from a class, or be overridden', async () => {
  class Options {
    createCronledgerOptions = () => ({ owner: 'from-class' });
  }
  const ownerIn = async (...given) =>
    (await (await startOnClock(...given)).ledger.schedules.get('digests')).owner;
  expect(await ownerIn(appWith({ useClass: Options }))).toBe('from-class');

  const useFactory = () => Promise.reject(new Error('REDIS_URL is not set'));
  const override = (builder) => builder.overrideProvider(CRONLEDGER_OPTIONS).useValue({});
  expect(await ownerIn(appWith({ useFactory }), { override })).toBe('nestjs');
});

test('a mistake in the options still shows', async () => {
  await expect(startOnClock(moduleOf([], { worker: { rootModul: 'a' } }))).rejects.toThrow(
    /worker.*did you mean "rootModule"/,
  );
});

test("a spy on a handler is called, and the test's own handler stands in for the application's", async () => {
  const on = await testLedger({ handlers: { digests: () => 'stub' } });
  const { app, run } = await startOnClock(moduleOf([Mailer, Digests]), { on });
  vi.spyOn(app.get(Digests), 'send').mockReturnValue('spy');
  expect([(await run('digests')).result, (await run('mail')).result]).toEqual(['stub', 'spy']);
});

test('the ledger outlasts an application, so a test can play a deploy', async () => {
  const on = await testLedger();
  const { ledger, clock } = on;
  class Slow {
    @Schedule('old', { every: '1d' })
    @Handle('slow')
    async work() {
      await clock.sleep('1h');
    }
  }
  class Quick {
    @Handle('slow') work() {}
  }
  const first = await startOnClock(moduleOf([Slow]), { on });
  const { id } = await first.run('slow');
  await first.app.close();
  await clock.advance('2h');
  expect(await ledger.runs.get(id)).toMatchObject({ state: 'waiting', reason: 'HandlerNotFound' });

  await startOnClock(moduleOf([Quick]), { on });
  await clock.advance(0);
  expect(await ledger.runs.get(id)).toMatchObject({ state: 'succeeded' });
  expect(await ledger.schedules.list()).toEqual([]);
});
