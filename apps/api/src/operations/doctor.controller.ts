import { Controller, Get, Post } from '@nestjs/common';
import { z } from 'zod';
import { type Finding, Ledger } from '#engine';
import { Operation } from '../openapi/operation.decorator.js';
import { finding } from './operations.schemas.js';

@Controller('v1/doctor')
export class DoctorController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({
    summary: 'Check Redis, the ledger, the processes and every schedule',
    result: z.array(finding),
  })
  doctor(): Promise<Finding[]> {
    return this.ledger.doctor();
  }

  @Post('repair')
  @Operation({
    summary: 'Mend damage to the ledger and restart stalled schedules, then check as doctor does',
    result: z.array(finding),
  })
  repair(): Promise<Finding[]> {
    return this.ledger.doctor({ repair: true });
  }
}
