import { Module } from '@nestjs/common';
import { GroupsController } from './groups.controller.js';
import { QueuesController } from './queues.controller.js';

// In this order, as a queue's routes would take a group's path for a name with slashes.
@Module({ controllers: [GroupsController, QueuesController] })
export class QueuesModule {}
