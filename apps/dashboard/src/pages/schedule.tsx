import type { JSX } from 'preact';
import type { Edit, Explanation, Run, ScheduleStatus } from '#engine';
import { type Page, scheduleUrl, useLive, withQuery } from '../api.js';
import { between, stamp, workOf } from '../format.js';
import { Chart } from '../parts/chart.js';
import { RunTable } from '../parts/run-table.js';
import { ScheduleActions } from '../parts/schedule-actions.js';
import { Empty, Loaded } from '../parts/states.js';
import {
  Ago,
  Card,
  Facts,
  Json,
  NextTick,
  Rule,
  RunLink,
  Sentences,
  Time,
} from '../parts/values.js';
import { hrefOf, refine, type Route } from '../route.js';

const RUNS_LISTED = 12;

export function SchedulePage({
  name,
  query,
}: {
  name: string;
  query: Route['query'];
}): JSX.Element {
  const live = useLive<ScheduleStatus>(scheduleUrl(name));
  const runs = useLive<Page<Run>>(withQuery('v1/runs', { schedule: name, limit: 60 }), 3000).data
    ?.items;
  const edits = useLive<Edit[]>(`${scheduleUrl(name)}/edits`, 10_000).data;
  const { data: status } = live;
  return (
    <>
      <div class="title">
        <div>
          <h1>
            <bdi>{name}</bdi>
          </h1>
          {status && (
            <p class="muted">
              <Rule status={status} />
            </p>
          )}
        </div>
        {status && <ScheduleActions status={status} />}
      </div>
      <Loaded live={live}>{(one) => <Summary status={one} />}</Loaded>
      {/* A schedule that has been removed still has a history. */}
      {edits && runs && (
        <>
          <Why name={name} time={query.time} zone={status?.definition.timeZone} />
          <div class="pair">
            <Chart
              title="Duration"
              runs={runs}
              measure={(run) => between(run.startedAt, run.finishedAt)}
            />
            <Chart
              title="Lateness"
              runs={runs}
              measure={(run) => (run.retryOf ? undefined : between(run.dueAt, run.startedAt))}
            />
          </div>
          <Card
            title="Runs"
            aside={
              runs.length > RUNS_LISTED && (
                <a href={hrefOf('runs', undefined, { schedule: name })}>See all</a>
              )
            }
          >
            {runs.length > 0 ? (
              <RunTable runs={runs.slice(0, RUNS_LISTED)} />
            ) : (
              <Empty title="No runs yet" />
            )}
          </Card>
          <div class="pair">
            <Card title="Edits">
              <ul class="edits" tabIndex={0}>
                {edits.map(({ at, by, summary }) => (
                  <li>
                    {summary}
                    <small>
                      <Time at={at} />
                      {by && ` · ${by}`}
                    </small>
                  </li>
                ))}
              </ul>
            </Card>
            {status && (
              <Card title="Definition">
                <Json value={status.definition} />
              </Card>
            )}
          </div>
        </>
      )}
    </>
  );
}

function Summary({ status }: { status: ScheduleStatus }): JSX.Element {
  const {
    next,
    pause,
    halted,
    stalledUntil,
    moves,
    owner,
    definition,
    lastSuccessfulScheduledAt: success,
  } = status;
  return (
    <>
      {halted !== null && <p class="banner">Halted: {halted}</p>}
      {stalledUntil !== null && (
        <p class="banner">
          Stalled until <Time at={stalledUntil} />, as Redis's clock was ahead. The overview says
          what to do.
        </p>
      )}
      {pause && (
        <p class="banner note">
          Paused since <Time at={pause.since} />
          {pause.until && (
            <>
              {' '}
              until <Time at={pause.until} />
            </>
          )}
          {pause.note && `: ${pause.note}`}
        </p>
      )}
      {moves.map(({ tick, dueAt }) => (
        <p class="banner note">
          The tick of {stamp(tick)} {dueAt ? `is postponed to ${stamp(dueAt)}` : 'will be skipped'}.
        </p>
      ))}
      <div class="card">
        <Facts
          facts={{
            'Next tick': (
              <>
                <NextTick status={status} />
                {next && (
                  <small>
                    <Time at={next} />
                  </small>
                )}
              </>
            ),
            'Last success': success ? (
              <>
                <Ago at={success} />
                <small>
                  <Time at={success} />
                </small>
              </>
            ) : (
              'none yet'
            ),
            Work: <code>{workOf(status)}</code>,
            Overlap: definition.concurrencyPolicy ?? 'Forbid',
            Owner: owner,
          }}
        />
      </div>
    </>
  );
}

function Why({
  name,
  time,
  zone = 'UTC',
}: {
  name: string;
  time: string | undefined;
  zone: string | undefined;
}): JSX.Element {
  const live = useLive<Explanation>(withQuery(`${scheduleUrl(name)}/explain`, { time }), 3000);
  const form = (
    <form
      class="actions"
      onSubmit={(event) => {
        event.preventDefault();
        refine({ time: new FormData(event.currentTarget).get('time') as string });
      }}
    >
      <input
        key={time}
        name="time"
        defaultValue={time}
        aria-label={`Time, in ${zone}`}
        placeholder="2027-03-01 09:00"
        title={`In ${zone}`}
        autocomplete="off"
      />
      <button>Explain</button>
    </form>
  );
  return (
    <Card title={time ? 'What happened then' : 'What happened last'} aside={form}>
      <Loaded live={live}>
        {({ local, sentences, run, nearest }) => (
          <>
            <p class="subject">
              {local}
              {run && (
                <>
                  {' '}
                  · <RunLink id={run.id} />
                </>
              )}
            </p>
            <Sentences sentences={sentences} />
            {nearest.length > 0 && (
              <p class="actions subject">
                {nearest.map((tick) => (
                  <a href={hrefOf('schedules', name, { time: tick })}>Explain {stamp(tick)}</a>
                ))}
              </p>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
