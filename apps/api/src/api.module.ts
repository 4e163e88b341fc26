import { type DynamicModule, Inject, Module, type OnApplicationBootstrap } from '@nestjs/common';
import type { Logger, WorkKind } from '#core';
import { Ledger } from '#engine';
import { Health, HttpServer, LOGGER } from '#runtime/application';
import { createApp } from './app.js';

const ALLOWED = Symbol('AllowedWork');

@Module({})
export class ApiModule implements OnApplicationBootstrap {
  constructor(
    @Inject(ALLOWED) private readonly allowed: WorkKind[],
    @Inject(Ledger) private readonly ledger: Ledger,
    @Inject(HttpServer) private readonly server: HttpServer,
    @Inject(Health) private readonly health: Health,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  /** `allowed` is what callers may create and alter besides jobs. */
  static register(allowed: WorkKind[]): DynamicModule {
    return { module: ApiModule, providers: [{ provide: ALLOWED, useValue: allowed }] };
  }

  onApplicationBootstrap(): void {
    const { ledger, server, logger } = this;
    server.mount(createApp(ledger.allowing(this.allowed), server.access, logger));
    this.health.probe(() => ledger.ping());
  }
}
