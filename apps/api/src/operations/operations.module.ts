import { Module } from '@nestjs/common';
import { DoctorController } from './doctor.controller.js';
import { GraphController } from './graph.controller.js';
import { OverviewController } from './overview.controller.js';
import { TimeController } from './time.controller.js';
import { TimelineController } from './timeline.controller.js';

@Module({
  controllers: [
    OverviewController,
    DoctorController,
    TimelineController,
    TimeController,
    GraphController,
  ],
})
export class OperationsModule {}
