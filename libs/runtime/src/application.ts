import 'reflect-metadata';
import { once } from 'node:events';
import { type DynamicModule, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CronledgerError, type Logger } from '#core';
import { Ledger, openLedger } from '#engine';
import type { ServiceFlags } from './flags.js';
import { Health } from './health.js';
import { type Role, withRedis } from './locate.js';
import { createLogger } from './logger.js';
import { Shutdown } from './shutdown.js';

export { createLogger, Health, Shutdown };

export interface Application {
  modules: (Type | DynamicModule)[];
  role?: Role;
  /** Runs once Redis answers, before the modules start. */
  prepare?: (ledger: Ledger, logger: Logger) => Promise<void>;
  /** Work whose end stops the application. It must itself end when `stop` is aborted. */
  task?: (ledger: Ledger, logger: Logger, stop: AbortSignal) => Promise<void> | undefined;
  /** What SIGHUP does, if not stop it. */
  onHangUp?: () => void;
}

/** Provides `Ledger`, `Health` and `Shutdown` to an application's modules. */
@Module({})
class RuntimeModule {}

/** Runs a Nest application on a ledger until SIGTERM or SIGINT, then lets it drain. */
export async function runApplication(flags: ServiceFlags, application: Application): Promise<void> {
  const logger = createLogger(flags.logLevel, flags.json);
  const shutdown = new Shutdown(logger, application.onHangUp);
  const stopRequested = once(shutdown.requested, 'abort').then(() => undefined);
  const health = new Health();
  if (flags.port !== undefined) {
    const port = await health.listen(flags.port, flags.host);
    logger.info({ host: flags.host, port }, 'answering health checks');
  }

  await withRedis(flags, application.role ?? 'follow', async (redis, ownServer) => {
    if (ownServer)
      logger.info({ dataDir: flags.dataDir, redisPid: ownServer.pid }, 'started a private Redis');
    const { requested: signal } = shutdown;
    const ledger = await openLedger({
      redis,
      prefix: flags.prefix,
      logger,
      waitForRedis: true,
      signal,
    }).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (!ledger) return;
    try {
      await application.prepare?.(ledger, logger);
      const context = await NestFactory.createApplicationContext(
        rootModule(application, { ledger, health, shutdown }),
        { logger: false, abortOnError: false },
      );
      const served = application.task?.(ledger, logger, signal) ?? stopRequested;
      try {
        await Promise.race([served, ownServer?.ended.then(reportEnd) ?? served]);
      } finally {
        logger.info({}, 'stopping');
        await context.close();
      }
    } finally {
      await ledger.close();
    }
  });
  health.close();
  if (shutdown.fault) throw shutdown.fault;
}

function reportEnd(lastWords: string): never {
  throw new CronledgerError('RedisUnavailable', `the private Redis has ended:\n${lastWords}`);
}

function rootModule(
  { modules }: Application,
  { ledger, health, shutdown }: { ledger: Ledger; health: Health; shutdown: Shutdown },
): DynamicModule {
  const providers = [
    { provide: Ledger, useValue: ledger },
    { provide: Health, useValue: health },
    { provide: Shutdown, useValue: shutdown },
  ];
  return { module: RuntimeModule, global: true, imports: modules, providers, exports: providers };
}
