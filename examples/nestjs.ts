// A Nest application with a handler, a schedule and the client. Needs REDIS_URL.
import { Injectable, Module, type OnModuleDestroy } from '@nestjs/common';
import { ConfigModule, ConfigService } from '@nestjs/config';
import { NestFactory } from '@nestjs/core';
import { defineJob, type RunContext } from 'cronledger';
import { CronledgerModule, Handle, Ledger, Schedule } from 'cronledger/nestjs';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';

const digest = defineJob('digest', { payload: z.object({ to: z.string() }) });

@Injectable()
class Mailer implements OnModuleDestroy {
  async send(to: string): Promise<void> {
    console.log(`sending to ${to}`);
    await sleep(1000);
    console.log('sent');
  }

  onModuleDestroy(): void {
    console.log('mailer closed');
  }
}

@Injectable()
class Digests {
  constructor(
    private readonly ledger: Ledger,
    private readonly mailer: Mailer,
  ) {}

  @Schedule('daily-digests', { cron: '0 7 * * *', timeZone: 'Europe/Paris', runOnStart: true })
  async fanOut(run: RunContext): Promise<void> {
    await this.ledger.enqueue(digest, { to: 'ops' }, { key: `${run.idempotencyKey}/ops` });
  }

  @Handle(digest)
  async send(run: RunContext<{ to: string }>): Promise<void> {
    await this.mailer.send(run.payload.to);
  }
}

@Module({
  imports: [
    CronledgerModule.forRootAsync({
      imports: [ConfigModule.forRoot()],
      inject: [ConfigService],
      useFactory: (config: ConfigService) => ({
        redis: config.get('REDIS_URL'),
        owner: 'mail',
      }),
    }),
  ],
  providers: [Mailer, Digests],
})
class AppModule {}

void NestFactory.createApplicationContext(AppModule, { logger: ['error'] }).then((app) =>
  app.enableShutdownHooks(),
);
