import { Body, Controller, Param, Post, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import {
  backfillOptions,
  type BackfillTick,
  Ledger,
  type Moved,
  pauseOptions,
  postponeOptions,
  type Selection,
  skipOptions,
} from '#engine';
import { ZodPipe } from '../common/zod.pipe.js';
import type { OperationOptions } from '../openapi/description.js';
import { Operation } from '../openapi/operation.decorator.js';
import { pathOfRun } from '../runs/path-of-run.js';
import { backfilled, backfillSelection, moves, selection } from './schedules.schemas.js';

const PAUSE = { summary: 'Skip ticks until resumed', result: moves };
const RESUME = { summary: 'End a pause', result: moves };
const SKIP = { summary: 'Skip one future tick', result: moves };
const UNSKIP = { summary: 'Undo the skip of a future tick', result: moves };
const POSTPONE = { summary: 'Run one future tick later', result: moves };
const BACKFILL = { summary: 'Run past ticks that have no success', result: backfilled };

function forMany<Result>({ summary, result }: OperationOptions<Result>): OperationOptions<Result> {
  return { summary: `${summary}, for all schedules with these labels`, result };
}

// Nest reports the last parameter's fault first, so this comes after the body.
const Selected = (): ParameterDecorator => Query(new ZodPipe(selection));

/** An operator's actions, on one schedule and on all that have some labels. */
@Controller('v1/schedules')
export class ScheduleActionsController {
  constructor(private readonly ledger: Ledger) {}

  @Post('*name/trigger')
  @Operation({
    summary: 'Make an extra run now',
    result: z.object({ id: z.string() }),
    statuses: { 201: 'Created' },
  })
  async triggerSchedule(
    @Param('name') name: string,
    @Res({ passthrough: true }) response: Response,
  ): Promise<{ id: string }> {
    const run = await this.ledger.schedules.trigger(name);
    response.location(pathOfRun(run.id));
    return run;
  }

  @Post('pause')
  @Operation(forMany(PAUSE))
  pauseSchedules(
    @Body(new ZodPipe(pauseOptions)) options: z.output<typeof pauseOptions>,
    @Selected() which: Selection,
  ): Promise<Moved[]> {
    return this.ledger.schedules.pause(which, options);
  }

  @Post('*name/pause')
  @Operation(PAUSE)
  pauseSchedule(
    @Param('name') name: string,
    @Body(new ZodPipe(pauseOptions)) options: z.output<typeof pauseOptions>,
  ): Promise<Moved[]> {
    return this.ledger.schedules.pause(name, options);
  }

  @Post('resume')
  @Operation(forMany(RESUME))
  resumeSchedules(@Selected() which: Selection): Promise<Moved[]> {
    return this.ledger.schedules.resume(which);
  }

  @Post('*name/resume')
  @Operation(RESUME)
  resumeSchedule(@Param('name') name: string): Promise<Moved[]> {
    return this.ledger.schedules.resume(name);
  }

  @Post('skip')
  @Operation(forMany(SKIP))
  skipSchedules(
    @Body(new ZodPipe(skipOptions)) options: z.output<typeof skipOptions>,
    @Selected() which: Selection,
  ): Promise<Moved[]> {
    return this.ledger.schedules.skip(which, options);
  }

  @Post('*name/skip')
  @Operation(SKIP)
  skipSchedule(
    @Param('name') name: string,
    @Body(new ZodPipe(skipOptions)) options: z.output<typeof skipOptions>,
  ): Promise<Moved[]> {
    return this.ledger.schedules.skip(name, options);
  }

  @Post('unskip')
  @Operation(forMany(UNSKIP))
  unskipSchedules(
    @Body(new ZodPipe(skipOptions)) options: z.output<typeof skipOptions>,
    @Selected() which: Selection,
  ): Promise<Moved[]> {
    return this.ledger.schedules.unskip(which, options);
  }

  @Post('*name/unskip')
  @Operation(UNSKIP)
  unskipSchedule(
    @Param('name') name: string,
    @Body(new ZodPipe(skipOptions)) options: z.output<typeof skipOptions>,
  ): Promise<Moved[]> {
    return this.ledger.schedules.unskip(name, options);
  }

  @Post('postpone')
  @Operation(forMany(POSTPONE))
  postponeSchedules(
    @Body(new ZodPipe(postponeOptions)) options: z.output<typeof postponeOptions>,
    @Selected() which: Selection,
  ): Promise<Moved[]> {
    return this.ledger.schedules.postpone(which, options);
  }

  @Post('*name/postpone')
  @Operation(POSTPONE)
  postponeSchedule(
    @Param('name') name: string,
    @Body(new ZodPipe(postponeOptions)) options: z.output<typeof postponeOptions>,
  ): Promise<Moved[]> {
    return this.ledger.schedules.postpone(name, options);
  }

  @Post('backfill')
  @Operation(forMany(BACKFILL))
  backfillSchedules(
    @Body(new ZodPipe(backfillOptions)) options: z.output<typeof backfillOptions>,
    @Query(new ZodPipe(backfillSelection)) which: Selection | string[],
  ): Promise<BackfillTick[]> {
    return this.ledger.schedules.backfill(which, options);
  }

  @Post('*name/backfill')
  @Operation(BACKFILL)
  backfillSchedule(
    @Param('name') name: string,
    @Body(new ZodPipe(backfillOptions)) options: z.output<typeof backfillOptions>,
  ): Promise<BackfillTick[]> {
    return this.ledger.schedules.backfill(name, options);
  }
}
