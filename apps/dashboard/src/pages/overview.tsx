import type { JSX } from 'preact';
import type { Overview, Run, Trouble } from '#engine';
import { type Page, useLive } from '../api.js';
import { capital, count, number } from '../format.js';
import { QueueTable } from '../parts/queue-table.js';
import { RunTable } from '../parts/run-table.js';
import { Empty, Loaded } from '../parts/states.js';
import { Totals } from '../parts/totals.js';
import { Ago, Badge, Card, ScheduleLink } from '../parts/values.js';
import { hrefOf } from '../route.js';

const SUBJECT_PAGES = {
  schedule: (name: string): string => hrefOf('schedules', name),
  job: (job: string): string => hrefOf('runs', undefined, { job, state: 'waiting' }),
  queue: (name: string): string => hrefOf('queues', name),
  worker: (): string => hrefOf('workers'),
};

export function OverviewPage(): JSX.Element {
  const live = useLive<Overview & { troubles: Trouble[] }>('v1/overview');
  const running = useLive<Page<Run>>('v1/runs?state=running&limit=10').data?.items ?? [];
  return (
    <>
      <h1>Overview</h1>
      <Loaded live={live}>
        {(overview) => (
          <>
            <Attention overview={overview} diagnostics={overview.troubles} />
            <Counts overview={overview} />
            {running.length > 0 && (
              <Card
                title="Running now"
                aside={<a href={hrefOf('runs', undefined, { state: 'running' })}>See all</a>}
              >
                <RunTable runs={running} named />
              </Card>
            )}
            <Queues queues={overview.queues} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Attention({
  overview: { failing, retrying, schedules, queues },
  diagnostics,
}: {
  overview: Overview;
  diagnostics: Trouble[];
}): JSX.Element {
  if (schedules === 0 && queues.length === 0)
    return (
      <div class="card">
        <Empty title="This ledger is empty">
          Apply a file with <code>cronledger apply schedules.yaml</code>, or enqueue a job.
        </Empty>
      </div>
    );
  if (diagnostics.length + failing.count + retrying.count === 0)
    return (
      <p class="banner fine" role="status">
        Nothing needs attention.
      </p>
    );
  return (
    <Card title="Needs attention">
      <ul class="diagnostics">
        {diagnostics.map(({ message, fix, subjects = [] }) => (
          <li>
            <Badge tone="failed">stuck</Badge>
            <div>
              <strong>{capital(message)}</strong>
              <p>{capital(fix ?? '')}.</p>
              <p class="subjects">
                {subjects.map(({ kind, name }) => (
                  <a href={SUBJECT_PAGES[kind](name)}>
                    {capital(kind)} <bdi>{name}</bdi>
                  </a>
                ))}
              </p>
            </div>
          </li>
        ))}
        {failing.first.map(({ schedule, job, run, reason, since, count: failures }) => (
          <li key={schedule ?? job}>
            <Badge tone="failed">failing</Badge>
            <div>
              <strong>
                <Subject schedule={schedule} job={job} />
              </strong>
              <p>
                Began failing <Ago at={since} />, with {count(failures, 'failed run')} so far.{' '}
                <a href={hrefOf('runs', run)}>The latest</a> ended with {reason}.
              </p>
            </div>
          </li>
        ))}
        {failing.count > failing.first.length && (
          <li>
            <a href={hrefOf('runs', undefined, { state: 'failed' })}>
              {number(failing.count - failing.first.length)} more are failing
            </a>
          </li>
        )}
        <Retrying retrying={retrying} />
      </ul>
    </Card>
  );
}

function Subject({ schedule, job }: Pick<Run, 'schedule' | 'job'>): JSX.Element {
  if (schedule !== null) return <ScheduleLink name={schedule} />;
  return (
    <a href={hrefOf('jobs', job ?? undefined)}>
      <bdi>{job}</bdi>
    </a>
  );
}

/** One run for each schedule or job. */
function Retrying({ retrying }: Pick<Overview, 'retrying'>): JSX.Element {
  const shown = retrying.first.filter(
    (one, index, all) =>
      index === all.findIndex(({ schedule, job }) => schedule === one.schedule && job === one.job),
  );
  return (
    <>
      {shown.map(({ schedule, job, run, attempts, cause, error }) => (
        <li key={run}>
          <Badge tone="waiting">retrying</Badge>
          <div>
            <strong>
              <Subject schedule={schedule} job={job} />
            </strong>
            <p>
              <a href={hrefOf('runs', run)}>A run</a> has made {count(attempts, 'attempt')}. The
              last to end failed with <bdi>{error ?? cause}</bdi>
            </p>
          </div>
        </li>
      ))}
      {retrying.count > shown.length && (
        <li>
          <a href={hrefOf('runs', undefined, { state: 'waiting' })}>
            {count(retrying.count, 'run')} in all are being retried
          </a>
        </li>
      )}
    </>
  );
}

function Counts({
  overview: { schedules, queues, processes },
}: {
  overview: Overview;
}): JSX.Element {
  const total = (field: 'waiting' | 'running'): number =>
    queues.reduce((sum, queue) => sum + queue[field], 0);
  const live = (role: string): number => processes.filter((one) => one.role === role).length;
  const totals = [
    ['Schedules', schedules, hrefOf('schedules')],
    ['Running', total('running'), hrefOf('runs', undefined, { state: 'running' })],
    ['Waiting', total('waiting'), hrefOf('runs', undefined, { state: 'waiting' })],
    ['Workers', live('worker'), hrefOf('workers')],
    ['Producers', live('producer'), hrefOf('workers')],
  ] as const;
  return <Totals totals={totals.map(([label, value, href]) => [label, number(value), href])} />;
}

function Queues({ queues }: Pick<Overview, 'queues'>): JSX.Element | null {
  if (queues.length === 0) return null;
  return (
    <Card title="Queues">
      <QueueTable queues={queues} />
    </Card>
  );
}
