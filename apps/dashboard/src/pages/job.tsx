import type { JSX } from 'preact';
import type { JobStats, Run } from '#engine';
import { type Page, useLive, withQuery } from '../api.js';
import { capital, number } from '../format.js';
import { Enqueue } from '../parts/enqueue.js';
import { FailuresByError } from '../parts/failures.js';
import { RangeChoice, rangeOf } from '../parts/range.js';
import { runsHref } from '../parts/run-filter.js';
import { RunTable } from '../parts/run-table.js';
import { Empty, Loaded } from '../parts/states.js';
import { OUTCOMES, StatsCharts } from '../parts/stats-charts.js';
import { Totals } from '../parts/totals.js';
import { Card } from '../parts/values.js';
import type { Route } from '../route.js';

export function JobPage({
  name: job,
  query,
}: { name: string } & Pick<Route, 'query'>): JSX.Element {
  const range = rangeOf(query.range);
  const { since, step } = range;
  const live = useLive<Page<JobStats>>(withQuery('v1/stats', { job, since, step }), 5000);
  const latest = useLive<Page<Run>>(withQuery('v1/runs', { job, limit: 10 }), 5000).data?.items;
  return (
    <>
      <div class="title">
        <h1>
          <bdi>{job}</bdi>
        </h1>
        <div class="actions">
          <RangeChoice range={range} />
          <Enqueue job={job} />
        </div>
      </div>
      <Loaded live={live}>
        {({ items: [stats] }) =>
          stats ? (
            <>
              <Totals
                totals={OUTCOMES.map((state) => [
                  capital(state),
                  number(stats[state]),
                  runsHref({ state, job, since: stats.since }),
                ])}
              />
              <StatsCharts stats={stats} />
              {stats.failed > 0 && <FailuresByError job={job} range={range} />}
            </>
          ) : (
            <div class="card">
              <Empty title={`No run of this job has ended in the last ${range.words}`} />
            </div>
          )
        }
      </Loaded>
      {latest && latest.length > 0 && (
        <Card title="Latest runs" aside={<a href={runsHref({ job })}>See all</a>}>
          <RunTable runs={latest} />
        </Card>
      )}
    </>
  );
}
