import { Module } from '@nestjs/common';
import { ScheduleController } from './schedule.controller.js';
import { ScheduleActionsController } from './schedule-actions.controller.js';
import { SchedulesController } from './schedules.controller.js';

@Module({ controllers: [SchedulesController, ScheduleActionsController, ScheduleController] })
export class SchedulesModule {}
