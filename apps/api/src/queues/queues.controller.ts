import { Body, Controller, Get, Param, Patch, Post } from '@nestjs/common';
import { z } from 'zod';
import {
  Ledger,
  limitChanges,
  noticesOfQueueLimits,
  type QueueLimitChanges,
  type QueueStatus,
} from '#engine';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './queues.schemas.js';

@Controller('v1/queues')
export class QueuesController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({ summary: 'List the queues', result: z.array(schemas.queue) })
  listQueues(): Promise<QueueStatus[]> {
    return this.ledger.queues.list();
  }

  @Get(':name/status')
  @Operation({ summary: "Read a queue's load, pause and limits", result: schemas.queue })
  getQueueStatus(@Param('name') name: string): Promise<QueueStatus> {
    return this.ledger.queues.get(name);
  }

  @Post(':name/pause')
  @Operation({ summary: "Start none of a queue's runs until resumed", result: schemas.queue })
  pauseQueue(@Param('name') name: string): Promise<QueueStatus> {
    return this.ledger.queues.pause(name);
  }

  @Post(':name/resume')
  @Operation({ summary: "End a queue's pause", result: schemas.queue })
  resumeQueue(@Param('name') name: string): Promise<QueueStatus> {
    return this.ledger.queues.resume(name);
  }

  // After the others, as `*name` would match their paths too.
  @Get('*name')
  @Operation({ summary: "Read a queue's limits", result: schemas.limits })
  getQueue(@Param('name') name: string): Promise<schemas.Limits> {
    return this.ledger.queues.limits(name);
  }

  @Patch('*name')
  @Operation({
    summary: "Set a queue's limits; null removes one",
    body: limitChanges,
    result: schemas.changedLimits,
  })
  async limitQueue(
    @Param('name') name: string,
    @Body() changes?: QueueLimitChanges,
  ): Promise<schemas.ChangedLimits> {
    const limits = await this.ledger.queues.limits(name, changes);
    const notices = noticesOfQueueLimits(limits.partitions, changes ?? {});
    return notices.length > 0 ? { ...limits, notices } : limits;
  }
}
