import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { Express } from 'express';
import type { Ledger } from '#engine';
import { Health, HttpServer, OWN_LEDGER } from '#runtime/application';

/** Puts the API on the process's port, which has been answering health checks since before Redis did. */
@Injectable()
export class ApiService implements OnApplicationBootstrap {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly server: HttpServer,
    private readonly health: Health,
    @Inject(OWN_LEDGER) private readonly ledger: Ledger,
  ) {}

  onApplicationBootstrap(): void {
    this.server.mount(this.host.httpAdapter.getInstance<Express>());
    this.health.probe(() => this.ledger.ping());
  }
}
