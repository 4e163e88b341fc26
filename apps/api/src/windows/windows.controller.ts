import { Controller, Delete, Get, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import { CronledgerError, loadZone, quote, readTime } from '#core';
import { Ledger, type WindowStatus } from '#engine';
import { removed, type Removed } from '../common/schemas.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './windows.schemas.js';

@Controller('v1/windows')
export class WindowsController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({ summary: 'List windows by name', result: z.array(schemas.window) })
  listWindows(
    @Query(new ZodPipe(schemas.listQuery)) { at, ...rest }: schemas.ListQuery,
  ): Promise<WindowStatus[]> {
    return this.ledger.windows.list({
      at: at ? new Date(readTime('at', at, loadZone('UTC'))) : undefined,
      ...rest,
    });
  }

  @Get('*name')
  @Operation({
    summary: 'Say whether a window or a group is open. It answers 0 replicas only when it knows so',
    result: schemas.window,
  })
  getWindow(@Param('name') name: string): Promise<WindowStatus> {
    return this.ledger.windows.require(name);
  }

  @Delete('*name')
  @Operation({ summary: 'Remove a window with its jobs', result: removed })
  async removeWindow(@Param('name') name: string): Promise<Removed> {
    if (await this.ledger.windows.remove(name)) return { removed: name };
    throw new CronledgerError('NotFound', `no window is named ${quote(name)}`);
  }
}
