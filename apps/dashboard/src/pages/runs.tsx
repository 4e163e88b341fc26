import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Run, RunState } from '#engine';
import { type Page, runUrl, useLive, withQuery } from '../api.js';
import { capital } from '../format.js';
import { CancelAll, RetryAll } from '../parts/bulk-actions.js';
import { Enqueue } from '../parts/enqueue.js';
import { Choice, Pager } from '../parts/finding.js';
import { type Filter, filterOf, Filters, listUrl, runsHref } from '../parts/run-filter.js';
import { RunTable } from '../parts/run-table.js';
import { Empty, Loaded } from '../parts/states.js';
import { RunLink, ScheduleLink } from '../parts/values.js';
import { hrefOf, type Route } from '../route.js';

const FINAL: RunState[] = ['failed', 'succeeded', 'skipped', 'cancelled'];
const OPEN: RunState[] = ['running', 'waiting', 'scheduled'];

const PAGE = 50;

// A list that refreshes looks at no more runs than this, whatever the backlog. A search is made once.
const EXAMINED = 100;

export function RunsPage({ query }: Pick<Route, 'query'>): JSX.Element {
  const filter = filterOf(query);
  const { job, schedule, parent, queue, group, key, state = '' } = filter;
  const isChoice = Object.keys(filter).length > 0 && !key && !query.q;
  return (
    <>
      <div class="title">
        <h1>
          Runs{schedule && [' of ', <ScheduleLink name={schedule} />]}
          {parent && [' under ', <RunLink id={parent} />]}
        </h1>
        <div class="actions">
          {isChoice && !OPEN.includes(state as RunState) && <RetryAll filter={filter} />}
          {isChoice && !FINAL.includes(state as RunState) && <CancelAll filter={filter} />}
          <Enqueue job={job} queue={queue} group={group} />
        </div>
      </div>
      <div class="finding">
        <form
          role="search"
          onSubmit={(event) => {
            event.preventDefault();
            const text = new FormData(event.currentTarget).get('q') as string;
            location.assign(runsHref({ ...filter, q: text.trim() }));
          }}
        >
          <input
            type="search"
            name="q"
            aria-label="Search runs"
            placeholder="Run id, job or schedule"
            autocomplete="off"
            defaultValue={query.q}
          />
        </form>
        <Choice
          label="State"
          name="state"
          value={state}
          options={[
            ['', 'Any state'],
            ...[...OPEN, ...FINAL].map((one): [string, string] => [one, capital(one)]),
          ]}
        />
        <Filters filter={filter} />
      </div>
      {query.q ? (
        <Lookup text={query.q} filter={filter} />
      ) : key ? (
        <ByKey job={job} enqueueKey={key} />
      ) : (
        <List filter={filter} query={query} />
      )}
    </>
  );
}

function List({ filter, query }: { filter: Filter } & Pick<Route, 'query'>): JSX.Element {
  const isSearch = Boolean(query.all ?? filter.error);
  const live = useLive<Page<Run>>(
    listUrl(filter, {
      cursor: query.cursor,
      limit: PAGE,
      examine: isSearch ? undefined : EXAMINED,
    }),
    isSearch ? Infinity : 2000,
  );
  return (
    <Loaded live={live}>
      {(page) => {
        const isCutShort = !isSearch && page.items.length < PAGE && page.nextCursor !== null;
        return (
          <>
            <div class="card">
              {isSearch && (
                <p class="remark">
                  A search does not refresh by itself.{' '}
                  <button onClick={() => dispatchEvent(new Event('changed'))}>Search again</button>
                </p>
              )}
              {isCutShort && (
                <p class="remark">
                  Only the newest runs were looked at, and older ones may match too.{' '}
                  <a class="button" href={runsHref({ ...query, all: 'true' })}>
                    Search them all
                  </a>
                </p>
              )}
              {page.items.length > 0 ? (
                <RunTable runs={page.items} named={!filter.schedule} />
              ) : (
                <Empty
                  title={
                    isCutShort
                      ? 'None of those matches'
                      : Object.keys(filter).length > 0
                        ? 'No run matches'
                        : 'No runs'
                  }
                >
                  Runs appear here as they are made, and stay as long as their history limits allow.
                </Empty>
              )}
            </div>
            <Pager section="runs" query={query} page={page} />
          </>
        );
      }}
    </Loaded>
  );
}

function ByKey({ job, enqueueKey: key }: { job?: string; enqueueKey: string }): JSX.Element {
  return job ? (
    <Holder url={withQuery('v1/runs/by-key', { job, key })} />
  ) : (
    <div class="card">
      <Empty title="A key belongs to a job">Give the job as a filter too.</Empty>
    </div>
  );
}

function Holder({ url }: { url: string }): JSX.Element {
  return (
    <Loaded live={useLive<Run>(url)}>
      {(run) => (
        <div class="card">
          <p class="remark">This run holds the key. Filters other than the job do not apply.</p>
          <RunTable runs={[run]} named />
        </div>
      )}
    </Loaded>
  );
}

/** Goes on to the run with that id, or else to the runs of the job or the schedule of that name. */
function Lookup({ text, filter }: { text: string; filter: Filter }): JSX.Element {
  const run = useLive<Run>(runUrl(text), Infinity);
  const ofJob = useLive<Page<Run>>(withQuery('v1/runs', { job: text, limit: 1 }), Infinity);
  const ofSchedule = useLive<Page<Run>>(
    withQuery('v1/runs', { schedule: text, limit: 1 }),
    Infinity,
  );
  const answers = [run, ofJob, ofSchedule];
  const outage = answers.find(({ error }) => error && ![400, 404].includes(error.status))?.error;
  const settled = !outage && answers.every(({ data, error }) => data ?? error);
  const [target] = [
    run.data?.id === text && hrefOf('runs', text),
    ofJob.data?.items[0] && runsHref({ ...filter, job: text }),
    ofSchedule.data?.items[0] && runsHref({ ...filter, schedule: text }),
  ].filter(Boolean);
  useEffect(() => {
    if (settled && target) location.replace(target);
  }, [settled, target]);
  return (
    <Loaded live={{ data: (settled && !target) || undefined, error: outage }}>
      {() => (
        <div class="card">
          <Empty title={`No run has the id, job or schedule “${text}”`}>
            Give the whole of it. A run can be found only while history holds it.
          </Empty>
        </div>
      )}
    </Loaded>
  );
}
