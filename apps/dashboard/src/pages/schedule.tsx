import type { JSX } from 'preact';
import type { Edit, Explanation, Run, ScheduleGraph, ScheduleStatus } from '#engine';
import { graphUrl, type Page, request, scheduleUrl, useLive, withQuery } from '../api.js';
import { between, stamp, workOf } from '../format.js';
import { Chart } from '../parts/chart.js';
import { RunTable } from '../parts/run-table.js';
import { ScheduleActions } from '../parts/schedule-actions.js';
import { Empty, Loaded } from '../parts/states.js';
import { Moves } from '../parts/tick-actions.js';
import { TimeField } from '../parts/time-field.js';
import {
  Ago,
  Card,
  Facts,
  Json,
  NextTick,
  NominalTick,
  Rule,
  RunLink,
  Sentences,
  Time,
} from '../parts/values.js';
import { hrefOf, refine, type Route } from '../route.js';
import { currentZone } from '../zone.js';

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
  const edits = useLive<Edit[]>(
    withQuery(`${scheduleUrl(name)}/edits`, { timeZone: currentZone() }),
    10_000,
  ).data;
  const graph = useLive<ScheduleGraph>(graphUrl(name), 60_000).data;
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
      <Loaded live={live}>{(one) => <Summary status={one} runs={runs} graph={graph} />}</Loaded>
      {/* A schedule that has been removed still has a history. */}
      {edits && runs && (
        <>
          <Why name={name} time={query.time} />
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

function Summary({
  status,
  runs,
  graph,
}: {
  status: ScheduleStatus;
  runs: Run[] | undefined;
  graph: ScheduleGraph | undefined;
}): JSX.Element {
  const {
    nextDueAt,
    pause,
    halted,
    stalledUntil,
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
      <Moves status={status} />
      <Retrying runs={runs} />
      <div class="card">
        <Facts
          facts={{
            'Next run': (
              <>
                <NextTick status={status} />
                {nextDueAt && (
                  <small>
                    <Time at={nextDueAt} />
                  </small>
                )}
                <NominalTick status={status} />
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
            'Other schedules': graph && graph.schedules.length > 1 && (
              <Linked name={status.name} graph={graph} />
            ),
          }}
        />
      </div>
    </>
  );
}

/** A run that is being retried has no outcome yet, and holds up the ticks behind it. */
function Retrying({ runs = [] }: { runs: Run[] | undefined }): JSX.Element | null {
  const run = runs.find(({ reason }) => reason === 'Backoff');
  const failed = run?.attemptHistory.at(-1);
  if (!run || !failed) return null;
  return (
    <p class="banner">
      Retrying <RunLink id={run.id} />. Attempt {failed.attempt} ended with{' '}
      {failed.error?.split('\n')[0] ?? failed.cause}
    </p>
  );
}

function Linked({ name, graph }: { name: string; graph: ScheduleGraph }): JSX.Element {
  const { schedules } = graph;
  const before = schedules.find((one) => one.name === name)?.upstreams.length ?? 0;
  const after = schedules.filter(({ upstreams }) => upstreams.includes(name)).length;
  return (
    <>
      <a href={hrefOf('schedules', name, { view: 'graph' })}>See the graph</a>
      <small>
        waits for {before}, awaited by {after}
        {graph.partial && ' or more'}
      </small>
    </>
  );
}

function Why({ name, time }: { name: string; time: string | undefined }): JSX.Element {
  const urlOf = (text?: string): string =>
    withQuery(`${scheduleUrl(name)}/explain`, { time: text, timeZone: currentZone() });
  const live = useLive<Explanation>(urlOf(time), 3000);
  // Explain also reads a day or a time of day, so it gets the text. The address gets the instant.
  const ask = async (text: string): Promise<void> => {
    const explained = text ? await request<Explanation>(urlOf(text)).catch(() => null) : null;
    refine({ time: explained?.at ?? text });
  };
  const form = (
    <form
      class="actions"
      onSubmit={(event) => {
        event.preventDefault();
        void ask(new FormData(event.currentTarget).get('time') as string);
      }}
    >
      <TimeField label="Time" name="time" value={time} bare />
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
