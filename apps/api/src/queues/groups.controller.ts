import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { CronledgerError, quote } from '#core';
import {
  type GroupLimitChanges,
  groupLimitChanges,
  type GroupStatus,
  Ledger,
  noticesOfGroupLimits,
} from '#engine';
import { type Page, pageOf, readPage } from '../common/paging.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';
import * as schemas from './queues.schemas.js';

/** A path has two names, so only the group's may hold a slash that is not encoded. */
@Controller('v1/queues/:name/groups')
export class GroupsController {
  constructor(private readonly ledger: Ledger) {}

  @Get()
  @Operation({
    summary: "List a queue's groups, largest backlog first",
    result: pageOf(schemas.group),
  })
  listGroups(
    @Param('name') queue: string,
    @Query(new ZodPipe(schemas.groupQuery)) { paused, ...page }: schemas.GroupQuery,
  ): Promise<Page<GroupStatus>> {
    return readPage(
      page,
      ({ name, waiting, scheduled }: GroupStatus) => ({ name, waiting, scheduled }),
      (place) => this.ledger.groups.scan(queue, { paused, ...place }),
    );
  }

  @Get('*group')
  @Operation({
    summary: 'Read one group. 404 if it is idle and has no settings',
    result: schemas.group,
  })
  async getGroup(@Param('name') queue: string, @Param('group') name: string): Promise<GroupStatus> {
    const group = await this.ledger.groups.get(queue, name);
    if (group) return group;
    throw new CronledgerError(
      'NotFound',
      `the group ${quote(name)} has no unfinished runs or settings in the queue ${quote(queue)}`,
    );
  }

  @Patch('*group')
  @Operation({
    summary: "Set a group's own limits; null restores the queue's",
    body: groupLimitChanges,
    result: schemas.changedGroupLimits,
  })
  async limitGroup(
    @Param('name') queue: string,
    @Param('group') name: string,
    @Body() changes?: GroupLimitChanges,
  ): Promise<schemas.ChangedGroupLimits> {
    const limits = await this.ledger.groups.limits(queue, name, changes);
    const notices = noticesOfGroupLimits(limits.partitions, changes);
    return notices.length > 0 ? { ...limits, notices } : limits;
  }

  @Delete('*group/limits')
  @Operation({
    summary: "Restore all the queue's limits for a group",
    result: schemas.changedGroupLimits,
  })
  resetGroupLimits(
    @Param('name') queue: string,
    @Param('group') name: string,
  ): Promise<schemas.ChangedGroupLimits> {
    return this.ledger.groups.limits(queue, name, null);
  }

  @Post('*group/pause')
  @Operation({ summary: "Start none of a group's runs until resumed", result: schemas.group })
  pauseGroup(@Param('name') queue: string, @Param('group') name: string): Promise<GroupStatus> {
    return this.ledger.groups.pause(queue, name);
  }

  @Post('*group/resume')
  @Operation({ summary: "End a group's pause", result: schemas.group })
  resumeGroup(@Param('name') queue: string, @Param('group') name: string): Promise<GroupStatus> {
    return this.ledger.groups.resume(queue, name);
  }
}
