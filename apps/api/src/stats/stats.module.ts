import { Module } from '@nestjs/common';
import { FailuresController } from './failures.controller.js';
import { StatsController } from './stats.controller.js';

@Module({ controllers: [StatsController, FailuresController] })
export class StatsModule {}
