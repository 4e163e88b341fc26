import 'reflect-metadata';
import { once } from 'node:events';
import type { DynamicModule, Type } from '@nestjs/common';
import { CronledgerError, is, type Logger, within } from '#core';
import { alertOptions, type Ledger, openLedger } from '#engine';
import { outlastFaults } from '#redis';
import { Access } from './access.js';
import { startContext, startHttpApplication } from './bootstrap.js';
import { DEFAULT_PORT, type ServiceFlags } from './flags.js';
import { Health } from './health.js';
import { HttpServer } from './http-server.js';
import { type Role, withRedis } from './locate.js';
import { createLogger } from './logger.js';
import { RuntimeModule } from './runtime.module.js';
import { Shutdown } from './shutdown.js';

export { isCrossOrigin, type Rights } from './access.js';
export { type Problem, sendProblem } from './problem.js';
export { LOGGER, OWN_LEDGER } from './runtime.module.js';
export { Access, createLogger, Health, HttpServer, RuntimeModule, Shutdown, startHttpApplication };

export interface Application {
  modules: (Type | DynamicModule)[];
  role?: Role;
  /** Set if one of the modules is the API. Without `--port`, `on any port` gives way if the default is taken. */
  serves?: 'on its port' | 'on any port';
  /** Runs once Redis answers, before the modules start. It is repeated while Redis refuses it. */
  prepare?: (ledger: Ledger, logger: Logger) => Promise<void>;
  /** Work whose end stops the application. It must itself end when `stop` is aborted. */
  task?: (ledger: Ledger, logger: Logger, stop: AbortSignal) => Promise<void> | undefined;
  /** What SIGHUP does, if not stop it. */
  onHangUp?: () => void;
}

/**
 * Runs a Nest application on a ledger until SIGTERM or SIGINT. Nest's hooks then stop it in order:
 * the producer, the worker, which drains, and the HTTP port.
 */
export async function runApplication(flags: ServiceFlags, application: Application): Promise<void> {
  const logger = createLogger(flags.logLevel, flags.json);
  const shutdown = new Shutdown(logger, application.onHangUp);
  const stopRequested = once(shutdown.requested, 'abort').then(() => undefined);
  const alerts = flags.alertWebhook
    ? within(['alerts'], () =>
        is.parse(alertOptions, { webhook: flags.alertWebhook, after: flags.alertAfter }),
      )
    : undefined;
  const health = new Health();
  const { serves } = application;
  const server = new HttpServer(new Access(flags.host), health, serves !== undefined);
  if (serves) server.access.requireWayIn();
  const listens = serves !== undefined || flags.port !== undefined;

  await withRedis(flags, application.role ?? 'follow', async (redis, own) => {
    const { server: ownServer, trimmedBytes } = own ?? {};
    if (trimmedBytes)
      logger.warn(
        { dataDir: flags.dataDir, bytes: trimmedBytes },
        "removed an unfinished write from the end of the private Redis's file",
      );
    if (ownServer)
      logger.info({ dataDir: flags.dataDir, redisPid: ownServer.pid }, 'started a private Redis');
    if (listens) {
      const ports =
        flags.port === undefined
          ? [DEFAULT_PORT, ...(serves === 'on any port' ? [0] : [])]
          : [flags.port];
      const { origin: url, port } = await server.listen(ports);
      logger.info({ url, port: Number(port) }, serves ? 'serving' : 'answering health checks');
    }

    const { requested: signal } = shutdown;
    const unlessStopped = (error: unknown): undefined => {
      if (!signal.aborted) throw error;
    };
    const ledger = await openLedger({
      redis,
      prefix: flags.prefix,
      partitions: flags.partitions,
      logger,
      tracing: flags.tracing,
      waitForRedis: true,
      signal,
    }).catch(unlessStopped);
    if (!ledger) return;
    try {
      server.access.sessions = ledger.sessions();
      if (listens) server.metrics = await ledger.startMetrics();
      if (alerts) await ledger.startAlerts(alerts);
      const prepare = async (): Promise<true> => (
        await application.prepare?.(ledger, logger),
        true
      );
      if (!(await outlastFaults(prepare, signal).catch(unlessStopped))) return;
      const runtime = { ledger, logger, health, server, shutdown };
      const root = RuntimeModule.register(runtime, application.modules);
      const context = await (serves ? startHttpApplication(root) : startContext(root));
      health.started = true;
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
  if (shutdown.fault) throw shutdown.fault;
}

function reportEnd(lastWords: string): never {
  throw new CronledgerError('RedisUnavailable', `the private Redis has ended:\n${lastWords}`);
}
