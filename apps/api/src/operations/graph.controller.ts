import { Controller, Get, Param } from '@nestjs/common';
import { Ledger, type ScheduleGraph } from '#engine';
import { Operation } from '../openapi/operation.decorator.js';
import { graph } from './operations.schemas.js';

// Not under /v1/schedules, where it would hide a schedule whose name ends in "/graph".
@Controller('v1/graph')
export class GraphController {
  constructor(private readonly ledger: Ledger) {}

  @Get('*name')
  @Operation({
    summary: 'List a schedule and those that "after" links it with, each with its latest run',
    result: graph,
  })
  getGraph(@Param('name') name: string): Promise<ScheduleGraph> {
    return this.ledger.schedules.graph(name);
  }
}
