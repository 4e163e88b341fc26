import { Module } from '@nestjs/common';
import { RunsController } from './runs.controller.js';
import { StepsController } from './steps.controller.js';

// `runs/*id` would match the paths of steps too, so it comes last.
@Module({ controllers: [StepsController, RunsController] })
export class RunsModule {}
