import type { JSX } from 'preact';
import type { Child, Explanation, Retried, Run, Step, UpstreamTick } from '#engine';
import { request, runUrl, useLive, withQuery } from '../api.js';
import { count } from '../format.js';
import { Action, Field } from '../parts/action.js';
import { Attempts } from '../parts/attempts.js';
import { JobLink, QueueLink } from '../parts/links.js';
import { Output } from '../parts/output.js';
import { runsHref } from '../parts/run-filter.js';
import { Loaded } from '../parts/states.js';
import { SendMessage, Steps } from '../parts/steps.js';
import { Table } from '../parts/table.js';
import { TimeAxis } from '../parts/time-axis.js';
import {
  Badge,
  Card,
  Facts,
  Json,
  RunLink,
  ScheduleLink,
  Sentences,
  State,
  Time,
} from '../parts/values.js';
import { hrefOf } from '../route.js';
import { currentZone } from '../zone.js';

export function RunPage({ id }: { id: string }): JSX.Element {
  const live = useLive<Explanation & { run: Run }>(
    withQuery(`${runUrl(id)}/explain`, { timeZone: currentZone() }),
    1000,
  );
  const run = live.data?.run;
  return (
    <>
      <div class="title">
        <h1>
          <bdi>{id}</bdi> {run && <State run={run} />}
        </h1>
        {run && (
          <div class="actions">
            {!run.finishedAt && run.kind === 'job' && <SendMessage id={id} />}
            {run.finishedAt ? <Retry run={run} /> : <Cancel id={id} />}
          </div>
        )}
      </div>
      <Loaded live={live}>
        {({ run: shown, summary }) => <Details run={shown} summary={summary} />}
      </Loaded>
    </>
  );
}

function Retry({ run: { id, kind, schedule } }: { run: Run }): JSX.Element {
  const retry = async (ticked: Record<string, string>): Promise<JSX.Element | undefined> => {
    const options = Object.fromEntries(Object.keys(ticked).map((name) => [name, true]));
    const retried = await request<Retried>(`${runUrl(id)}/retry`, options);
    if (!retried.downstream) {
      location.assign(hrefOf('runs', retried.id));
      return undefined;
    }
    return (
      <>
        Retried as <RunLink id={retried.id} />, with {count(retried.downstream.length, 'tick')}{' '}
        downstream.
      </>
    );
  };
  return (
    <Action label="Retry" primary act={retry}>
      <p>Makes a new run with the same work and idempotency key. This one keeps its outcome.</p>
      <Field
        label="Force it, even if the work has succeeded or is under way"
        name="force"
        type="checkbox"
      />
      {kind === 'job' && (
        <Field label="Call its stored steps again" name="fromScratch" type="checkbox" />
      )}
      {schedule !== null && (
        <Field
          label="Also run the ticks downstream that were skipped because of it"
          name="downstream"
          type="checkbox"
        />
      )}
    </Action>
  );
}

function Cancel({ id }: { id: string }): JSX.Element {
  return (
    <Action label="Cancel run" act={() => request(`${runUrl(id)}/cancel`, {})}>
      <p>Ends the run. An attempt under way is told to stop, and is not retried.</p>
    </Action>
  );
}

function Details({ run, summary }: { run: Run; summary: string[] }): JSX.Element {
  const { id, finishedAt, upstreams, attemptHistory } = run;
  const values = Object.entries({
    Payload: run.payload,
    Progress: run.progress,
    Result: run.result,
  }).filter(([, value]) => value !== null);
  return (
    <>
      <div class="card">
        <Sentences sentences={summary} />
        <RunFacts run={run} />
      </div>
      {upstreams.length > 0 && <Upstreams upstreams={upstreams} />}
      {attemptHistory.length > 0 && (
        <>
          <Course run={run} />
          <Attempts attempts={attemptHistory} />
          <Output
            id={id}
            ended={attemptHistory.every((one) => one.finishedAt) && finishedAt !== null}
          />
        </>
      )}
      <div class="pair">
        {values.map(([title, value]) => (
          <Card title={title}>
            <Json value={value} />
          </Card>
        ))}
      </div>
    </>
  );
}

function RunFacts({ run }: { run: Run }): JSX.Element {
  const {
    schedule,
    job,
    kind,
    work,
    queue,
    group,
    scheduledAt,
    dueAt,
    startedAt,
    finishedAt,
    retryOf,
    retriedBy,
    parent,
  } = run;
  const labels = Object.entries(run.labels).map((pair) => pair.join('='));
  return (
    <Facts
      facts={{
        Schedule: schedule !== null && <ScheduleLink name={schedule} />,
        Job: job !== null && <JobLink name={job} />,
        [kind === 'http' ? 'HTTP call' : 'Command']: kind !== 'job' && work && (
          <code class="work">{work}</code>
        ),
        Queue: <QueueLink name={queue} />,
        Group: group !== null && <QueueLink name={queue} group={group} />,
        Scheduled: <Time at={scheduledAt} />,
        Due: dueAt !== scheduledAt && <Time at={dueAt} />,
        Started: startedAt && <Time at={startedAt} />,
        Finished: finishedAt && <Time at={finishedAt} />,
        'Retry of': retryOf && <RunLink id={retryOf} />,
        'Retried as': retriedBy && <RunLink id={retriedBy} />,
        Parent: parent && <RunLink id={parent} />,
        Labels:
          labels.length > 0 &&
          labels.map((label, index) => [
            index > 0 && ', ',
            <a href={runsHref({ label })}>
              <bdi>{label}</bdi>
            </a>,
          ]),
      }}
    />
  );
}

function Upstreams({ upstreams }: { upstreams: UpstreamTick[] }): JSX.Element {
  const tones: Record<string, string> = {
    pending: 'waiting',
    missing: 'skipped',
    unknown: 'skipped',
  };
  return (
    <Card title="Upstreams">
      <Table
        rows={upstreams}
        keyOf={({ schedule }) => schedule}
        columns={[
          { title: 'Schedule', cell: ({ schedule }) => <ScheduleLink name={schedule} /> },
          {
            title: 'Tick',
            look: 'tight',
            cell: ({ scheduledAt }) => scheduledAt && <Time at={scheduledAt} />,
          },
          { title: 'Run', cell: ({ id }) => id && <RunLink id={id} /> },
          {
            title: 'Last heard',
            cell: ({ state, reason }) => (
              <>
                <Badge tone={tones[state] ?? state}>{state}</Badge> {reason}
              </>
            ),
          },
        ]}
      />
    </Card>
  );
}

function Course({ run }: { run: Run }): JSX.Element {
  const { data: steps = [] } = useLive<Step[]>(
    `${runUrl(run.id)}/steps`,
    run.finishedAt ? Infinity : 2000,
  );
  const Axis = steps.some(({ children }) => children) ? AxisWithChildren : TimeAxis;
  return (
    <>
      <Axis run={run} steps={steps} />
      <Steps id={run.id} steps={steps} />
    </>
  );
}

function AxisWithChildren({ run, steps }: { run: Run; steps: Step[] }): JSX.Element {
  // Children can outlast their parent.
  const { data } = useLive<Child[]>(`${runUrl(run.id)}/children`, run.finishedAt ? 15_000 : 3000);
  return <TimeAxis run={run} steps={steps} childRuns={data} />;
}
