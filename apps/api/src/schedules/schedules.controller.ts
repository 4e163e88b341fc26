import { Controller, Get, Query } from '@nestjs/common';
import { Ledger, type ScheduleStatus } from '#engine';
import { type Page, pageOf, readPage } from '../common/paging.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './schedules.schemas.js';

@Controller('v1/schedules')
export class SchedulesController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({ summary: 'List schedules by name', result: pageOf(schemas.schedule) })
  listSchedules(
    @Query(new ZodPipe(schemas.listQuery)) { label, search, ...paging }: schemas.ListQuery,
  ): Promise<Page<ScheduleStatus>> {
    return readPage(
      paging,
      ({ name }: ScheduleStatus) => name,
      (page) => this.ledger.schedules.scan({ labels: label, search, ...page }),
    );
  }
}
