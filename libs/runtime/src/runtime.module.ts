import { type DynamicModule, Global, Module } from '@nestjs/common';
import type { Logger } from '#core';
import type { Ledger } from '#engine';
import { Access } from './access.js';
import { Health } from './health.js';
import { HttpServer } from './http-server.js';
import { Shutdown } from './shutdown.js';

export const LOGGER = Symbol('Logger');

/** The ledger that may do anything. The token `Ledger` is kept for the API's, which may not. */
export const OWN_LEDGER = Symbol('OwnLedger');

/** What a process has one of. These are at work while Redis is awaited, so Nest does not make them. */
export interface Runtime {
  ledger: Ledger;
  logger: Logger;
  health: Health;
  server: HttpServer;
  shutdown: Shutdown;
}

/** The root of every application. */
@Global()
@Module({})
export class RuntimeModule {
  static register(runtime: Runtime, imports: DynamicModule['imports']): DynamicModule {
    const providers = [
      { provide: OWN_LEDGER, useValue: runtime.ledger },
      { provide: LOGGER, useValue: runtime.logger },
      { provide: Health, useValue: runtime.health },
      { provide: HttpServer, useValue: runtime.server },
      { provide: Access, useValue: runtime.server.access },
      { provide: Shutdown, useValue: runtime.shutdown },
    ];
    return { module: RuntimeModule, imports, providers, exports: providers };
  }
}
