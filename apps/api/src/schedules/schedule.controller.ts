import { Body, Controller, Delete, Get, Param, Put, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Ledger, type ScheduleStatus } from '#engine';
import { removed, type Removed } from '../common/schemas.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './schedules.schemas.js';

/** One schedule by its name, which may hold slashes. */
@Controller('v1/schedules/*name')
export class ScheduleController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({ summary: 'Read one schedule', result: schemas.schedule })
  getSchedule(@Param('name') name: string): Promise<ScheduleStatus> {
    return this.ledger.schedules.require(name);
  }

  @Put()
  @Operation({
    summary: 'Create or edit one schedule',
    result: schemas.savedSchedule,
    statuses: { 201: 'Created', 200: 'Edited, or unchanged' },
  })
  async putSchedule(
    @Param('name') name: string,
    @Body(new ZodPipe(schemas.definition)) definition: schemas.Definition,
    @Query(new ZodPipe(schemas.putQuery)) options: schemas.PutQuery,
    @Res({ passthrough: true }) response: Response,
  ): Promise<ScheduleStatus & { notices: string[] }> {
    const { created, ...status } = await this.ledger.schedules.upsert<string>(
      name,
      definition,
      options,
    );
    response.status(created ? 201 : 200);
    return status;
  }

  @Delete()
  @Operation({ summary: 'Remove a schedule. Its history stays', result: removed })
  async removeSchedule(@Param('name') name: string): Promise<Removed> {
    const { schedules } = this.ledger;
    if (!(await schedules.remove(name))) await schedules.require(name);
    return { removed: name };
  }
}
