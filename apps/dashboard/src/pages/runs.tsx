import type { JSX } from 'preact';
import type { Run, RunState } from '#engine';
import { type Page, useLive, withQuery } from '../api.js';
import { capital } from '../format.js';
import { Choice, Pager } from '../parts/finding.js';
import { RunTable } from '../parts/run-table.js';
import { Empty, Loaded } from '../parts/states.js';
import { RunLink, ScheduleLink } from '../parts/values.js';
import type { Route } from '../route.js';

const STATES: RunState[] = [
  'failed',
  'running',
  'waiting',
  'scheduled',
  'succeeded',
  'skipped',
  'cancelled',
];

export function RunsPage({ query }: Pick<Route, 'query'>): JSX.Element {
  const { state = '', schedule, parent, cursor } = query;
  const live = useLive<Page<Run>>(
    withQuery('v1/runs', { state, schedule, parent, cursor, limit: 50 }),
  );
  return (
    <>
      <div class="title">
        <h1>
          Runs
          {schedule && (
            <>
              {' '}
              of <ScheduleLink name={schedule} />
            </>
          )}
          {parent && (
            <>
              {' '}
              under <RunLink id={parent} />
            </>
          )}
        </h1>
        <Choice
          label="State"
          name="state"
          value={state}
          options={[
            ['', 'Any state'],
            ...STATES.map((one): [string, string] => [one, capital(one)]),
          ]}
        />
      </div>
      <Loaded live={live}>
        {(page) => (
          <>
            <div class="card">
              {page.items.length > 0 ? (
                <RunTable runs={page.items} named={!schedule} />
              ) : (
                <Empty title={`No ${state} runs`}>
                  Runs appear here as they are made, and stay as long as their history limits allow.
                </Empty>
              )}
            </div>
            <Pager section="runs" query={query} page={page} />
          </>
        )}
      </Loaded>
    </>
  );
}
