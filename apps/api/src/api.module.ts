import {
  type DynamicModule,
  type MiddlewareConsumer,
  Module,
  type NestModule,
} from '@nestjs/common';
import { APP_FILTER, APP_PIPE } from '@nestjs/core';
import type { WorkKind } from '#core';
import { AccessModule } from './access/access.module.js';
import { CallerLedgerModule } from './access/caller-ledger.module.js';
import { ApiService } from './api.service.js';
import { JsonBodyMiddleware } from './common/json-body.middleware.js';
import { ProblemFilter } from './common/problem.filter.js';
import { securityHeaders } from './common/security-headers.middleware.js';
import { WildcardPipe } from './common/wildcard.pipe.js';
import { DashboardModule } from './dashboard/dashboard.module.js';
import { ExplanationsModule } from './explanations/explanations.module.js';
import { OpenApiModule } from './openapi/openapi.module.js';
import { OperationsModule } from './operations/operations.module.js';
import { QueueBoardModule } from './queue-board/queue-board.module.js';
import { QueuesModule } from './queues/queues.module.js';
import { RunsModule } from './runs/runs.module.js';
import { SchedulesModule } from './schedules/schedules.module.js';
import { SessionModule } from './session/session.module.js';
import { StatsModule } from './stats/stats.module.js';
import { WindowsModule } from './windows/windows.module.js';

@Module({
  imports: [
    AccessModule,
    SessionModule,
    OpenApiModule,
    OperationsModule,
    // The first match wins, and `runs/*id` would match `runs/*id/explain` too.
    ExplanationsModule,
    RunsModule,
    SchedulesModule,
    WindowsModule,
    QueuesModule,
    StatsModule,
    QueueBoardModule,
    DashboardModule,
  ],
  providers: [
    ApiService,
    { provide: APP_PIPE, useClass: WildcardPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class ApiModule implements NestModule {
  /** `allowed` is what callers may create and alter besides jobs. */
  static register(allowed: WorkKind[]): DynamicModule {
    return { module: ApiModule, imports: [CallerLedgerModule.register(allowed)] };
  }

  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(securityHeaders).forRoutes('/');
    consumer.apply(JsonBodyMiddleware).forRoutes('/v1');
  }
}
