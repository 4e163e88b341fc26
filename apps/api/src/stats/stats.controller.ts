import { Controller, Get, Query } from '@nestjs/common';
import { type JobStats, Ledger } from '#engine';
import { type Page, pageOf, readPage } from '../common/paging.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import { jobStats, statsQuery, type StatsQuery } from './stats.schemas.js';

@Controller('v1/stats')
export class StatsController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({
    summary: "List each job's outcomes, durations and lateness over time",
    result: pageOf(jobStats),
  })
  listStats(
    @Query(new ZodPipe(statsQuery)) { limit, cursor, ...query }: StatsQuery,
  ): Promise<Page<JobStats>> {
    return readPage(
      { limit, cursor },
      ({ job, kind }: JobStats) => ({ job, kind }),
      (page) => this.ledger.jobs.scanStats({ ...query, ...page }),
    );
  }
}
