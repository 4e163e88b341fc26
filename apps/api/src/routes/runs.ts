import { z } from 'zod';
import { invalid, is, type LogLine, MINUTE, type Run } from '#core';
import { enqueueOptions, retryOptions, runQuery } from '#engine';
import { pageOf, pageQuery, readPage } from '../paging.js';
import { Answer, route, type Route } from '../route.js';
import * as shapes from '../shapes.js';

const newRun = is.strict({
  job: is.name,
  payload: z.optional(z.unknown()),
  ...enqueueOptions.shape,
});

const { schedule, job, state, labels } = runQuery.shape;

const selection = is.strict({ schedule, job, state, labels, ...retryOptions.shape });

const wait = is.duration.refine((ms) => ms <= MINUTE, 'expected at most 1m');

export const pathOfRun = (id: string): string => `/v1/runs/${encodeURIComponent(id)}`;

export const runRoutes: Route[] = [
  route({
    id: 'enqueue',
    method: 'post',
    path: '/v1/runs',
    summary: 'Make one run of a job',
    headers: { 'Idempotency-Key': 'A repeat for the same job makes no new run. The same as "key"' },
    body: newRun,
    result: shapes.enqueued,
    statuses: { 201: 'Created', 200: 'The key had been used, or a debounced run was replaced' },
    async call(ledger, { body, header }) {
      const { job: name, payload, ...options } = is.parse(newRun, body);
      const sent = header('idempotency-key');
      // Node reads a header as Latin-1.
      const key = sent === undefined ? options.key : Buffer.from(sent, 'latin1').toString();
      if (key !== (options.key ?? key))
        throw invalid('this differs from the Idempotency-Key header; keep one', ['key']);
      const run = await ledger.enqueue(name, payload, { ...options, key });
      return new Answer(run.created ? 201 : 200, run, pathOfRun(run.id));
    },
  }),
  route({
    id: 'listRuns',
    method: 'get',
    path: '/v1/runs',
    summary: 'List runs and skipped ticks, newest first',
    query: is.strict({ schedule, job, state, ...pageQuery }),
    result: pageOf(shapes.run),
    call: (ledger, { query: { label, limit, cursor, ...filter } }) =>
      readPage(
        { limit, cursor },
        ({ id, scheduledAt }: Run) => ({ id, scheduledAt }),
        (page) => ledger.runs.scan({ ...filter, labels: label, ...page }),
      ),
  }),
  route({
    id: 'retryRuns',
    method: 'post',
    path: '/v1/retries',
    summary: 'Retry every run that matches; by default, those that failed',
    body: selection,
    result: z.object({
      retried: z.array(shapes.retried),
      refused: z.array(z.object({ id: z.string(), message: z.string() })),
    }),
    async call(ledger, { body }) {
      const { force, ...query } = is.parse(selection, body);
      if (Object.keys(query).length === 0)
        throw invalid('choose runs with "state", "labels", "schedule" or "job"');
      return ledger.runs.retryAll(query, { force });
    },
  }),
  route({
    id: 'readLogs',
    method: 'get',
    path: '/v1/runs/{id}/logs',
    summary: "Read the output that a run's attempts have kept",
    result: z.array(shapes.logLine),
    async call(ledger, { name }) {
      const lines: LogLine[] = [];
      for await (const line of ledger.runs.logs(name)) lines.push(line);
      return lines;
    },
  }),
  route({
    id: 'awaitResult',
    method: 'get',
    path: '/v1/runs/{id}/result',
    summary:
      'Wait for a run, for 30 s or "timeout". 409 if it did not succeed, and 408 if it has not ended',
    query: is.strict({ timeout: z.optional(wait) }),
    result: z.object({ result: z.unknown() }),
    call: async (ledger, { name, query: { timeout = '30s' } }) => ({
      result: await ledger.runs.result(name, { timeout }),
    }),
  }),
  route({
    id: 'cancelRun',
    method: 'post',
    path: '/v1/runs/{id}/cancel',
    summary: 'Cancel a run, and stop its attempts',
    result: z.object({ id: z.string(), state: z.literal('cancelled') }),
    call: (ledger, { name }) =>
      ledger.runs.cancel(name).then(() => ({ id: name, state: 'cancelled' as const })),
  }),
  route({
    id: 'retryRun',
    method: 'post',
    path: '/v1/runs/{id}/retry',
    summary: "Do a run's work again, as a new run",
    body: retryOptions,
    result: shapes.retried,
    statuses: { 201: 'Created' },
    async call(ledger, { name, body }) {
      const run = await ledger.runs.retry(name, body);
      return new Answer(201, run, pathOfRun(run.id));
    },
  }),
  route({
    id: 'getRun',
    method: 'get',
    path: '/v1/runs/{id}',
    summary: 'Read one run',
    result: shapes.run,
    call: (ledger, { name }) => ledger.runs.require(name),
  }),
];
