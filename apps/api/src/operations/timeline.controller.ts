import { Controller, Get, Query } from '@nestjs/common';
import { Ledger, type TimelineRow } from '#engine';
import { type Page, pageOf, readPage } from '../common/paging.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import { timelineQuery, type TimelineQuery, timelineRow } from './operations.schemas.js';

@Controller('v1/timeline')
export class TimelineController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({
    summary: 'List schedules with their latest runs and coming ticks',
    result: pageOf(timelineRow),
  })
  getTimeline(
    @Query(new ZodPipe(timelineQuery)) { label, limit, cursor, ...rest }: TimelineQuery,
  ): Promise<Page<TimelineRow>> {
    return readPage(
      { limit, cursor },
      ({ name }: TimelineRow) => name,
      (page) => this.ledger.schedules.scanTimeline({ ...rest, labels: label, ...page }),
    );
  }
}
