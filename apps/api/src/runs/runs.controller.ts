import { Body, Controller, Get, Headers, Param, Post, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { CronledgerError, invalid, type LogLine, quote, type Run } from '#core';
import {
  type CancelReport,
  type Enqueued,
  Ledger,
  type Retried,
  retryOneOptions,
  type RetryOptions,
  type RetryReport,
  type RunQuery,
} from '#engine';
import { decodeCursor, encodeCursor, type Page, pageOf, readPage } from '../common/paging.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import { keyOf } from './key-of.js';
import { pathOfRun } from './path-of-run.js';
import * as schemas from './runs.schemas.js';

@Controller('v1')
export class RunsController {
  constructor(private readonly ledger: Ledger) {}

  @Post('runs')
  @Operation({
    summary: 'Make one run of a job',
    headers: { 'Idempotency-Key': 'A repeat for the same job makes no new run. The same as "key"' },
    result: schemas.enqueued,
    statuses: { 201: 'Created', 200: 'The key had been used, or a debounced run was replaced' },
  })
  async enqueue(
    @Body(new ZodPipe(schemas.newRun)) { job, payload, ...options }: schemas.NewRun,
    @Headers('idempotency-key') sent: string | undefined,
    @Res({ passthrough: true }) response: Response,
  ): Promise<Enqueued> {
    const key = keyOf(sent, options.key);
    const run = await this.ledger.enqueue(job, payload, { ...options, key });
    response.status(run.created ? 201 : 200).location(pathOfRun(run.id));
    return run;
  }

  @Get('runs')
  @Operation({ summary: 'List runs and skipped ticks, newest first', result: pageOf(schemas.run) })
  async listRuns(
    @Query(new ZodPipe(schemas.listQuery))
    { label, limit, cursor, examine, ...filter }: schemas.ListQuery,
  ): Promise<Page<Run>> {
    if (examine !== undefined) {
      const after = cursor ? (decodeCursor(cursor) as RunQuery['after']) : undefined;
      const { runs, next } = await this.ledger.runs.page(
        { ...filter, labels: label, limit, after },
        examine,
      );
      return { items: runs, nextCursor: next ? encodeCursor(next) : null };
    }
    return readPage(
      { limit, cursor },
      ({ id, scheduledAt }: Run) => ({ id, scheduledAt }),
      (page) => this.ledger.runs.scan({ ...filter, labels: label, ...page }),
    );
  }

  @Post('retries')
  @Operation({
    summary: 'Retry every run that matches; by default, those that failed',
    result: schemas.retryReport,
  })
  async retryRuns(
    @Body(new ZodPipe(schemas.retries)) { force, fromScratch, dryRun, ...query }: schemas.Retries,
  ): Promise<RetryReport> {
    if (Object.keys(query).length === 0)
      throw invalid('choose runs with a filter, such as "state", "job" or "group"');
    const report = await this.ledger.runs.retryAll(query, { force, fromScratch, dryRun });
    // Clients of the first release rely on every `id` being text.
    return { ...report, retried: report.retried.map((one) => ({ ...one, id: one.id ?? '' })) };
  }

  @Post('cancellations')
  @Operation({ summary: 'Cancel every unfinished run that matches', result: schemas.cancelReport })
  cancelRuns(
    @Body(new ZodPipe(schemas.cancellations)) { dryRun, ...query }: schemas.Cancellations,
  ): Promise<CancelReport> {
    return this.ledger.runs.cancelAll(query, { dryRun });
  }

  @Get('runs/by-key')
  @Operation({ summary: 'Read the run that holds an enqueue key', result: schemas.run })
  async getRunByKey(
    @Query(new ZodPipe(schemas.keyQuery)) { job, key }: schemas.KeyQuery,
  ): Promise<Run> {
    const run = await this.ledger.runs.byKey(job, key);
    if (run) return run;
    throw new CronledgerError('NotFound', `no run of ${quote(job)} holds the key ${quote(key)}`);
  }

  @Get('runs/*id/logs')
  @Operation({
    summary: "Read the output that a run's attempts have kept",
    result: z.array(schemas.logLine),
  })
  async readLogs(
    @Param('id') id: string,
    @Query(new ZodPipe(schemas.logQuery)) options: schemas.LogQuery,
  ): Promise<LogLine[]> {
    const lines: LogLine[] = [];
    for await (const line of this.ledger.runs.logs(id, options)) lines.push(line);
    return lines;
  }

  @Get('runs/*id/result')
  @Operation({
    summary:
      'Wait for a run, for 30 s or "timeout". 409 if it did not succeed, and 408 if it has not ended',
    result: z.object({ result: z.unknown() }),
  })
  async awaitResult(
    @Param('id') id: string,
    @Query(new ZodPipe(schemas.resultQuery)) { timeout }: schemas.ResultQuery,
  ): Promise<{ result: unknown }> {
    return { result: await this.ledger.runs.result(id, { timeout: timeout ?? '30s' }) };
  }

  @Post('runs/*id/cancel')
  @Operation({ summary: 'Cancel a run, and stop its attempts', result: schemas.cancelled })
  async cancelRun(@Param('id') id: string): Promise<schemas.Cancelled> {
    await this.ledger.runs.cancel(id);
    return { id, state: 'cancelled' };
  }

  @Post('runs/*id/retry')
  @Operation({
    summary: "Do a run's work again, as a new run",
    body: retryOneOptions,
    result: schemas.retriedWithDownstream,
    statuses: { 201: 'Created' },
  })
  async retryRun(
    @Param('id') id: string,
    @Body() options: RetryOptions | undefined,
    @Res({ passthrough: true }) response: Response,
  ): Promise<Retried> {
    const run = await this.ledger.runs.retry(id, options);
    response.location(pathOfRun(run.id));
    return run;
  }

  // Last, as `*id` would match the longer paths too.
  @Get('runs/*id')
  @Operation({ summary: 'Read one run', result: schemas.run })
  getRun(@Param('id') id: string): Promise<Run> {
    return this.ledger.runs.require(id);
  }
}
