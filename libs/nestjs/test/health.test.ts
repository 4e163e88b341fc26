import { Controller, Get, Inject } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { HealthCheck, HealthCheckService, TerminusModule } from '@nestjs/terminus';
import { expect, onTestFinished, test } from 'vitest';
import { gate } from '../../../test/support/handlers.js';
import { ownRedis } from '../../../test/support/own-redis.js';
import { createWorld } from '../../../test/support/world.js';
import { CronledgerHealth, CronledgerModule, Handle } from '../src/index.js';
import { moduleOf } from './app.js';

@Controller()
class Probes {
  constructor(
    @Inject(HealthCheckService) readonly terminus,
    @Inject(CronledgerHealth) readonly cronledger,
  ) {}

  @Get('health') @HealthCheck() health() {
    return this.terminus.check([() => this.cronledger.check()]);
  }

  @Get('ready') @HealthCheck() ready() {
    return this.terminus.check([() => this.cronledger.check('jobs', { deadlines: false })]);
  }
}

async function serve(options, providers = []) {
  const imports = [CronledgerModule.forRoot(options), TerminusModule.forRoot({ logger: false })];
  const module = moduleOf(providers, {}, { imports, controllers: [Probes] });
  const app = await NestFactory.create(module, { logger: false, abortOnError: false });
  await app.listen(0, '127.0.0.1');
  onTestFinished(() => app.close());
  return async (path) => {
    const response = await fetch(`${await app.getUrl()}/${path}`);
    return [response.status, (await response.json()).details];
  };
}

const UP = [200, { cronledger: { status: 'up' } }];
const down = (message) => [
  503,
  { cronledger: { status: 'down', message: expect.stringMatching(message) } },
];

test('Terminus answers 503 while Redis is away', async () => {
  const server = await ownRedis();
  await server.start();
  const { logger } = await createWorld();
  const get = await serve({ redis: server.url, logger });
  await expect.poll(() => get('health')).toEqual(UP);
  await server.stop();
  await expect.poll(() => get('health')).toEqual(down(/Redis/));
  await server.start();
  await expect.poll(() => get('health')).toEqual(UP);
});

test('Terminus answers 503 while an inline handler runs on past its deadline', async () => {
  const { redis, prefix, logger, ledger } = await createWorld();
  const { opened, open } = gate();
  class Jobs {
    @Handle('stuck') work() {
      return opened;
    }
  }
  const get = await serve({ redis, prefix, logger }, [Jobs]);
  const { id } = await ledger.enqueue('stuck', null, { attemptTimeoutSeconds: 1, backoffLimit: 0 });
  await expect.poll(() => get('health')).toEqual(down(`still running.*stuck in ${id}`));
  expect(await get('ready')).toEqual([200, { jobs: { status: 'up' } }]);
  open();
  await expect.poll(() => get('health')).toEqual(UP);
});
