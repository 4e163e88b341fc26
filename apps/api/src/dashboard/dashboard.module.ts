import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import express from 'express';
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
    this.host.httpAdapter.use(whenAdmitted(this.access, express.static(FILES)));
  }
}
