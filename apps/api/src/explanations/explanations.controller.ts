import { Controller, Get, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { type Edit, type Explanation, Ledger } from '#engine';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import {
  edit,
  explainQuery,
  type ExplainQuery,
  explanation,
  zoneQuery,
  type ZoneQuery,
} from './explanations.schemas.js';

@Controller('v1')
export class ExplanationsController {
  constructor(private readonly ledger: Ledger) {}

  @Get('schedules/*name/explain')
  @Operation({
    summary: 'Say why a schedule did or did not run at a time; by default, at its latest tick',
    result: explanation,
  })
  explainSchedule(
    @Param('name') name: string,
    @Query(new ZodPipe(explainQuery)) { time, ...options }: ExplainQuery,
  ): Promise<Explanation> {
    return this.ledger.schedules.explain(name, time, options);
  }

  @Get('schedules/*name/edits')
  @Operation({ summary: 'List what was done to a schedule, and by whom', result: z.array(edit) })
  listEdits(
    @Param('name') name: string,
    @Query(new ZodPipe(zoneQuery)) options: ZoneQuery,
  ): Promise<Edit[]> {
    return this.ledger.schedules.edits(name, options);
  }

  @Get('runs/*id/explain')
  @Operation({ summary: 'Say what became of a run, or what it waits for', result: explanation })
  explainRun(
    @Param('id') id: string,
    @Query(new ZodPipe(zoneQuery)) options: ZoneQuery,
  ): Promise<Explanation> {
    return this.ledger.runs.explain(id, options);
  }
}
