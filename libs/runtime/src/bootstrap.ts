import type { DynamicModule, INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';

// A failure is thrown, for the command to report.
const OPTIONS = { logger: false, abortOnError: false } as const;

/** Starts modules that have no controllers. */
export function startContext(root: DynamicModule): Promise<INestApplicationContext> {
  return NestFactory.createApplicationContext(root, OPTIONS);
}

/** Starts an HTTP application. It does not listen, as `HttpServer` has the port already. */
export async function startHttpApplication(root: DynamicModule): Promise<INestApplicationContext> {
  // Not at the top, so that a producer or a worker never loads them.
  const { ExpressAdapter } = await import('@nestjs/platform-express');
  const { default: express } = await import('express');
  // Our own Express, as each version of Nest pins another.
  const adapter = new ExpressAdapter(express().disable('x-powered-by').disable('etag'));
  const application = await NestFactory.create(root, adapter, { ...OPTIONS, bodyParser: false });
  return application.init();
}
