import { Body, Controller, Get, Param, Patch } from '@nestjs/common';
import { Ledger, limitChanges, type QueueLimitChanges } from '#engine';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './queues.schemas.js';

@Controller('v1/queues')
export class QueuesController {
  constructor(private readonly ledger: Ledger) {}

  @Get('*name')
  @Operation({ summary: "Read a queue's limits", result: schemas.limits })
  getQueue(@Param('name') name: string): Promise<schemas.Limits> {
    return this.ledger.queues.limits(name);
  }

  @Patch('*name')
  @Operation({
    summary: "Set a queue's limits; null removes one",
    body: limitChanges,
    result: schemas.limits,
  })
  limitQueue(
    @Param('name') name: string,
    @Body() changes?: QueueLimitChanges,
  ): Promise<schemas.Limits> {
    return this.ledger.queues.limits(name, changes);
  }
}
