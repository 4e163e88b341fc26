import { Controller, Get, Query } from '@nestjs/common';
import { type Failures, Ledger } from '#engine';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import { failureQuery, type FailureQuery, failures } from './stats.schemas.js';

@Controller('v1/failures')
export class FailuresController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({ summary: 'Gather the newest failed runs by their errors', result: failures })
  gatherFailures(@Query(new ZodPipe(failureQuery)) query: FailureQuery): Promise<Failures> {
    return this.ledger.jobs.failures(query);
  }
}
