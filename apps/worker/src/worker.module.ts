import { type DynamicModule, Module } from '@nestjs/common';
import type { WorkerSettings } from '#engine';
import { WORKER_SETTINGS, WorkerService } from './worker.service.js';

@Module({ providers: [WorkerService] })
export class WorkerModule {
  static register(settings: WorkerSettings): DynamicModule {
    return { module: WorkerModule, providers: [{ provide: WORKER_SETTINGS, useValue: settings }] };
  }
}
