import { Controller, Get } from '@nestjs/common';
import { diagnose, Ledger, type Overview, type Trouble } from '#engine';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './operations.schemas.js';

@Controller('v1/overview')
export class OverviewController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({
    summary: 'Read the state of the whole ledger: what is wrong, the queues and the live processes',
    result: schemas.overview,
  })
  async getOverview(): Promise<Overview & { troubles: Trouble[] }> {
    const overview = await this.ledger.overview();
    return { ...overview, troubles: diagnose(overview) };
  }
}
