import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import express, { type RequestHandler } from 'express';
import { Access } from '#runtime/application';
import { whenAdmitted } from '../access/when-admitted.js';
import { DashboardController } from './dashboard.controller.js';

const FILES = dirname(createRequire(import.meta.url).resolve('#dashboard/index.html'));

@Module({ controllers: [DashboardController] })
export class DashboardModule implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly access: Access,
  ) {}

  /** By now the controllers have their routes, so a call of the API never looks for a file. */
  onModuleInit(): void {
    const files = express.static(FILES);
    const whenSignedIn = whenAdmitted(this.access, files);
    // The files hold no data, and with them the dashboard can tell of an outage and outlast it.
    const serve: RequestHandler = (request, ...rest) =>
      (this.access.outageOf(request) ? files : whenSignedIn)(request, ...rest);
    this.host.httpAdapter.use(serve);
  }
}
