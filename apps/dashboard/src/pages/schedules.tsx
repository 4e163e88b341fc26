import type { JSX } from 'preact';
import type { TimelineRow } from '#engine';
import { type Page, useLive, withQuery } from '../api.js';
import { workOf } from '../format.js';
import { Pager, Search } from '../parts/finding.js';
import { Strip } from '../parts/marks.js';
import { Empty, Loaded } from '../parts/states.js';
import { Table } from '../parts/table.js';
import { NextTick, NominalTick, Rule, ScheduleLink } from '../parts/values.js';
import type { Route } from '../route.js';

export function SchedulesPage({ query }: Pick<Route, 'query'>): JSX.Element {
  const live = useLive<Page<TimelineRow>>(
    withQuery('v1/timeline', { search: query.q, cursor: query.cursor, limit: 50 }),
    3000,
  );
  return (
    <>
      <div class="title">
        <h1>Schedules</h1>
        <Search value={query.q} />
      </div>
      <Loaded live={live}>
        {(page) => (
          <>
            <div class="card">
              {page.items.length === 0 ? (
                <NoSchedules search={query.q} />
              ) : (
                <Table
                  rows={page.items}
                  keyOf={({ name }) => name}
                  columns={[
                    {
                      title: 'Name',
                      look: 'lead',
                      cell: (row) => (
                        <>
                          <ScheduleLink name={row.name} />
                          <small title={workOf(row)}>{workOf(row)}</small>
                        </>
                      ),
                    },
                    { title: 'Rule', look: 'whole', cell: (row) => <Rule status={row} /> },
                    {
                      title: 'Next',
                      look: 'tight',
                      cell: (row) => (
                        <>
                          <NextTick status={row} />
                          <NominalTick status={row} />
                        </>
                      ),
                    },
                    {
                      title: 'Latest runs',
                      look: 'tight',
                      cell: ({ past }) => <Strip marks={past} />,
                    },
                  ]}
                />
              )}
            </div>
            <Pager section="schedules" query={query} page={page} />
          </>
        )}
      </Loaded>
    </>
  );
}

export function NoSchedules({ search }: { search: string | undefined }): JSX.Element {
  return search ? (
    <Empty title={`No schedule matches “${search}”`}>
      Try part of a name, or a label such as <code>team=ops</code>.
    </Empty>
  ) : (
    <Empty title="No schedules yet">
      Apply a file with <code>cronledger apply schedules.yaml</code>.
    </Empty>
  );
}
