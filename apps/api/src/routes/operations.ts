import { z } from 'zod';
import { is } from '#core';
import { timelineQuery, type TimelineRow, diagnose } from '#engine';
import { pageOf, pageQuery, readPage } from '../paging.js';
import { route, type Route } from '../route.js';
import * as shapes from '../shapes.js';

const { search, behind, ahead, marks } = timelineQuery.shape;

export const operationRoutes: Route[] = [
  route({
    id: 'getOverview',
    method: 'get',
    path: '/v1/overview',
    summary: 'Read the state of the whole ledger: what is wrong, the queues and the live processes',
    result: shapes.overview,
    async call(ledger) {
      const overview = await ledger.overview();
      return { ...overview, troubles: diagnose(overview) };
    },
  }),
  route({
    id: 'doctor',
    method: 'get',
    path: '/v1/doctor',
    summary: 'Check Redis, the ledger, the processes and every schedule',
    result: z.array(shapes.finding),
    call: (ledger) => ledger.doctor(),
  }),
  route({
    id: 'repair',
    method: 'post',
    path: '/v1/doctor/repair',
    summary: 'Mend damage to the ledger and restart stalled schedules, then check as doctor does',
    result: z.array(shapes.finding),
    call: (ledger) => ledger.doctor({ repair: true }),
  }),
  route({
    id: 'getTimeline',
    method: 'get',
    path: '/v1/timeline',
    summary: 'List schedules with their latest runs and coming ticks',
    query: is.strict({
      search,
      behind,
      ahead,
      marks,
      ...pageQuery,
      limit: z.optional(is.wholeNumber(1, 200)),
    }),
    result: pageOf(shapes.timelineRow),
    call: (ledger, { query: { label, limit, cursor, ...rest } }) =>
      readPage(
        { limit, cursor },
        ({ name }: TimelineRow) => name,
        (page) => ledger.schedules.scanTimeline({ ...rest, labels: label, ...page }),
      ),
  }),
  route({
    id: 'explainSchedule',
    method: 'get',
    path: '/v1/schedules/{name}/explain',
    summary: 'Say why a schedule did or did not run at a time; by default, at its latest tick',
    query: is.strict({ time: z.optional(is.text) }),
    result: shapes.explanation,
    call: (ledger, { name, query }) => ledger.schedules.explain(name, query.time),
  }),
  route({
    id: 'listEdits',
    method: 'get',
    path: '/v1/schedules/{name}/edits',
    summary: 'List what was done to a schedule, and by whom',
    result: z.array(shapes.edit),
    call: (ledger, { name }) => ledger.schedules.edits(name),
  }),
  route({
    id: 'explainRun',
    method: 'get',
    path: '/v1/runs/{id}/explain',
    summary: 'Say what became of a run, or what it waits for',
    result: shapes.explanation,
    call: (ledger, { name }) => ledger.runs.explain(name),
  }),
];
