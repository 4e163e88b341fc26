import { z } from 'zod';
import { FILE_SHAPES, invalid, is } from '#core';
import {
  backfillOptions,
  type Ledger,
  pauseOptions,
  postponeOptions,
  type ScheduleStatus,
  type Selection,
  skipOptions,
} from '#engine';
import { flag, labelQuery, pageOf, pageQuery, readPage } from '../paging.js';
import { Answer, route, type Route } from '../route.js';
import * as shapes from '../shapes.js';
import { pathOfRun } from './runs.js';

/** An operator's action, on one schedule and on all that have some labels. */
function action<Result>(
  verb: string,
  summary: string,
  { body, result }: { body?: z.ZodType; result: z.ZodType<Result> },
  act: (ledger: Ledger, which: Selection, body: never) => Promise<Result>,
): Route[] {
  const common = { method: 'post', body, result } as const;
  return [
    route({
      ...common,
      id: `${verb}Schedules`,
      path: `/v1/schedules/${verb}`,
      summary: `${summary}, for all schedules with these labels`,
      query: is.strict({ label: labelQuery, all: z.optional(flag) }),
      async call(ledger, { query: { label, all = false }, body: options }) {
        if (Boolean(label) === all)
          throw invalid('choose schedules with ?label=name=value or ?all=true');
        return act(ledger, { labels: label ?? {} }, options);
      },
    }),
    route({
      ...common,
      id: `${verb}Schedule`,
      path: `/v1/schedules/{name}/${verb}`,
      summary,
      call: (ledger, input) => act(ledger, input.name, input.body),
    }),
  ];
}

export const scheduleRoutes: Route[] = [
  route({
    id: 'listSchedules',
    method: 'get',
    path: '/v1/schedules',
    summary: 'List schedules by name',
    query: is.strict({ search: z.optional(is.text), ...pageQuery }),
    result: pageOf(shapes.schedule),
    call: (ledger, { query: { label, search, ...paging } }) =>
      readPage(
        paging,
        ({ name }: ScheduleStatus) => name,
        (page) => ledger.schedules.scan({ labels: label, search, ...page }),
      ),
  }),
  route({
    id: 'triggerSchedule',
    method: 'post',
    path: '/v1/schedules/{name}/trigger',
    summary: 'Make an extra run now',
    result: z.object({ id: z.string() }),
    statuses: { 201: 'Created' },
    async call(ledger, { name }) {
      const run = await ledger.schedules.trigger(name);
      return new Answer(201, run, pathOfRun(run.id));
    },
  }),
  ...action(
    'pause',
    'Skip ticks until resumed',
    { body: pauseOptions, result: shapes.moves },
    ({ schedules }, which, body) => schedules.pause(which, body),
  ),
  ...action('resume', 'End a pause', { result: shapes.moves }, ({ schedules }, which) =>
    schedules.resume(which),
  ),
  ...action(
    'skip',
    'Skip one future tick',
    { body: skipOptions, result: shapes.moves },
    ({ schedules }, which, body) => schedules.skip(which, body),
  ),
  ...action(
    'postpone',
    'Run one future tick later',
    { body: postponeOptions, result: shapes.moves },
    ({ schedules }, which, body) => schedules.postpone(which, body),
  ),
  ...action(
    'backfill',
    'Run past ticks that have no success',
    { body: backfillOptions, result: shapes.backfilled },
    ({ schedules }, which, body) => schedules.backfill(which, body),
  ),
  route({
    id: 'getSchedule',
    method: 'get',
    path: '/v1/schedules/{name}',
    summary: 'Read one schedule',
    result: shapes.schedule,
    call: (ledger, { name }) => ledger.schedules.require(name),
  }),
  route({
    id: 'putSchedule',
    method: 'put',
    path: '/v1/schedules/{name}',
    summary: 'Create or edit one schedule',
    query: is.strict({ owner: z.optional(is.text), adopt: z.optional(flag) }),
    body: FILE_SHAPES.schedule,
    result: shapes.schedule.extend({ notices: z.array(z.string()) }),
    statuses: { 201: 'Created', 200: 'Edited, or unchanged' },
    async call(ledger, { name, query, body }) {
      // Checked here too, as only code may give a job as a definition.
      const { created, ...status } = await ledger.schedules.upsert<string>(
        name,
        is.parse(FILE_SHAPES.schedule, body),
        query,
      );
      return new Answer(created ? 201 : 200, status);
    },
  }),
  route({
    id: 'removeSchedule',
    method: 'delete',
    path: '/v1/schedules/{name}',
    summary: 'Remove a schedule. Its history stays',
    result: shapes.removed,
    async call({ schedules }, { name }) {
      if (!(await schedules.remove(name))) await schedules.require(name);
      return { removed: name };
    },
  }),
];
