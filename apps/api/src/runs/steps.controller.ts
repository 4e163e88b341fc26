import { Body, Controller, Get, Headers, Param, Post } from '@nestjs/common';
import { z } from 'zod';
import type { Step } from '#core';
import { type Child, Ledger, type Sent } from '#engine';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import { keyOf } from './key-of.js';
import * as schemas from './steps.schemas.js';

@Controller('v1/runs')
export class StepsController {
  constructor(private readonly ledger: Ledger) {}

  @Get('*id/steps')
  @Operation({
    summary: 'List the steps that a run has stored, and the waits that it has begun',
    result: z.array(schemas.step),
  })
  listSteps(@Param('id') id: string): Promise<Step[]> {
    return this.ledger.runs.steps(id);
  }

  @Get('*id/children')
  @Operation({
    summary: "List a run's first 50 children, each with the step that made it",
    result: z.array(schemas.child),
  })
  listChildren(@Param('id') id: string): Promise<Child[]> {
    return this.ledger.runs.firstChildren(id);
  }

  @Post('*id/send')
  @Operation({
    summary: 'Send a message to an unfinished run',
    headers: { 'Idempotency-Key': 'A repeat for the same run sends nothing. The same as "key"' },
    result: schemas.sent,
  })
  sendMessage(
    @Param('id') id: string,
    @Body(new ZodPipe(schemas.message)) { name, data, key }: schemas.Message,
    @Headers('idempotency-key') header: string | undefined,
  ): Promise<Sent> {
    return this.ledger.runs.send(id, name, data, { key: keyOf(header, key) });
  }
}
