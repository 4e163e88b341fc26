import type { JSX } from 'preact';
import type { JobStats } from '#engine';
import { type Page, useLive, withQuery } from '../api.js';
import { number, span } from '../format.js';
import { Enqueue } from '../parts/enqueue.js';
import { Pager } from '../parts/finding.js';
import { JobLink } from '../parts/links.js';
import { RangeChoice, rangeOf } from '../parts/range.js';
import { Empty, Loaded } from '../parts/states.js';
import { percent, Sparkline, successRate } from '../parts/stats-charts.js';
import { Table } from '../parts/table.js';
import { Badge } from '../parts/values.js';
import type { Route } from '../route.js';

const UNNAMED = { command: 'All commands', http: 'All HTTP calls', job: 'All other jobs' };

export function JobsPage({ query }: Pick<Route, 'query'>): JSX.Element {
  const range = rangeOf(query.range);
  const { since, step } = range;
  const live = useLive<Page<JobStats>>(
    withQuery('v1/stats', { since, step, cursor: query.cursor, limit: 25 }),
    10_000,
  );
  return (
    <>
      <div class="title">
        <h1>Jobs</h1>
        <div class="actions">
          <RangeChoice range={range} />
          <Enqueue />
        </div>
      </div>
      <Loaded live={live}>
        {(page) => (
          <>
            <div class="card">
              {page.items.length === 0 ? (
                <Empty title={`No run has ended in the last ${range.words}`}>
                  A job appears here with its first outcome.
                </Empty>
              ) : (
                <JobTable jobs={page.items} range={query.range} />
              )}
            </div>
            <Pager section="jobs" query={query} page={page} />
          </>
        )}
      </Loaded>
    </>
  );
}

function JobTable({ jobs, range }: { jobs: JobStats[]; range: string | undefined }): JSX.Element {
  return (
    <Table
      rows={jobs}
      keyOf={({ job, kind }) => `${kind}:${job ?? ''}`}
      columns={[
        {
          title: 'Job',
          look: 'lead',
          cell: ({ job, kind }) =>
            job === null ? (
              <span class="muted">{UNNAMED[kind]}</span>
            ) : (
              <JobLink name={job} range={range} />
            ),
        },
        { title: 'Throughput', look: 'whole', cell: (stats) => <Sparkline stats={stats} /> },
        { title: 'Succeeded', look: 'number', cell: ({ succeeded }) => number(succeeded) },
        {
          title: 'Failed',
          look: 'number',
          cell: ({ failed }) => (failed > 0 ? <Badge tone="failed">{number(failed)}</Badge> : 0),
        },
        { title: 'Success', look: 'number', cell: (stats) => percent(successRate(stats)) },
        {
          title: 'Took, p95',
          look: 'number',
          cell: ({ duration }) => duration && span(duration.p95Ms),
        },
        {
          title: 'Late, p95',
          look: 'number',
          cell: ({ lateness }) => lateness && span(lateness.p95Ms),
        },
      ]}
    />
  );
}
