import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { AttemptCause, Explanation, LogLine, Retried, Run } from '#engine';
import { request, runUrl, useLive } from '../api.js';
import { spanBetween, stamp } from '../format.js';
import { Action, Field } from '../parts/action.js';
import { Empty, Loaded } from '../parts/states.js';
import { SendMessage, Steps } from '../parts/steps.js';
import { Table } from '../parts/table.js';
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

const NOT_FAILURES: AttemptCause[] = ['RetryAfter', 'Suspended', 'Shutdown'];

export function RunPage({ id }: { id: string }): JSX.Element {
  const live = useLive<Explanation & { run: Run }>(`${runUrl(id)}/explain`, 1000);
  const run = live.data?.run;
  return (
    <>
      <div class="title">
        <h1>
          <bdi>{id}</bdi> {run && <State run={run} />}
        </h1>
        {run && <RunActions run={run} />}
      </div>
      <Loaded live={live}>
        {({ run: shown, sentences }) => <Details run={shown} sentences={sentences} />}
      </Loaded>
    </>
  );
}

function RunActions({ run: { id, kind, finishedAt } }: { run: Run }): JSX.Element {
  const retry = async ({ force, fromScratch }: Record<string, string>): Promise<void> => {
    const retried = await request<Retried>(`${runUrl(id)}/retry`, {
      force: Boolean(force),
      fromScratch: Boolean(fromScratch),
    });
    location.assign(hrefOf('runs', retried.id));
  };
  return (
    <div class="actions">
      {!finishedAt && kind === 'job' && <SendMessage id={id} />}
      {finishedAt ? (
        <Action key="retry" label="Retry" primary act={retry}>
          <p>Makes a new run with the same work and idempotency key. This one keeps its outcome.</p>
          <Field label="Even if the work has succeeded" name="force" type="checkbox" />
          <Field label="Call its stored steps again" name="fromScratch" type="checkbox" />
        </Action>
      ) : (
        <Action key="cancel" label="Cancel run" act={() => request(`${runUrl(id)}/cancel`, {})}>
          <p>Ends the run. An attempt under way is told to stop, and is not retried.</p>
        </Action>
      )}
    </div>
  );
}

function Details({ run, sentences }: { run: Run; sentences: string[] }): JSX.Element {
  const { id, schedule, startedAt, finishedAt, retryOf, attemptHistory } = run;
  const values = Object.entries({
    Payload: run.payload,
    Progress: run.progress,
    Result: run.result,
  }).filter(([, value]) => value !== null);
  return (
    <>
      <div class="card">
        <Sentences sentences={sentences.filter((sentence) => !sentence.startsWith('Attempt'))} />
        <Facts
          facts={{
            Schedule: schedule !== null && <ScheduleLink name={schedule} />,
            Work: run.job ?? run.kind,
            Queue: run.queue,
            Scheduled: <Time at={run.scheduledAt} />,
            Started: startedAt && <Time at={startedAt} />,
            Finished: finishedAt && <Time at={finishedAt} />,
            'Retry of': retryOf && <RunLink id={retryOf} />,
            Parent: run.parent && <RunLink id={run.parent} />,
          }}
        />
      </div>
      {run.kind === 'job' && <Steps run={run} />}
      {attemptHistory.length > 0 && (
        <>
          <Card title="Attempts">
            <Table
              rows={attemptHistory}
              keyOf={({ attempt }) => String(attempt)}
              columns={[
                { title: 'Attempt', look: 'tight', cell: ({ attempt }) => attempt },
                { title: 'Started', look: 'tight', cell: (one) => <Time at={one.startedAt} /> },
                {
                  title: 'Took',
                  look: 'number',
                  cell: (one) => spanBetween(one.startedAt, one.finishedAt),
                },
                {
                  title: 'Worker',
                  look: 'tight extra',
                  cell: ({ worker }) => <code>{worker}</code>,
                },
                {
                  title: 'Outcome',
                  look: 'whole',
                  cell: ({ cause, error, step, finishedAt: ended }) => (
                    <>
                      {cause ? (
                        <Badge tone={NOT_FAILURES.includes(cause) ? 'waiting' : 'failed'}>
                          {cause}
                        </Badge>
                      ) : (
                        <State run={{ state: ended ? 'succeeded' : 'running' }} />
                      )}
                      {step !== null && <bdi class="muted"> in {step}</bdi>}
                      {error && <ErrorText text={error} />}
                    </>
                  ),
                },
              ]}
            />
          </Card>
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

function ErrorText({ text }: { text: string }): JSX.Element {
  const [first, ...rest] = text.replace(/^Error: /, '').split('\n');
  return rest.length > 0 ? (
    <details>
      <summary>{first}</summary>
      <pre>{rest.join('\n')}</pre>
    </details>
  ) : (
    <> {first}</>
  );
}

function Output({ id, ended }: { id: string; ended: boolean }): JSX.Element {
  const live = useLive<LogLine[]>(`${runUrl(id)}/logs`, ended ? Infinity : 1000);
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [live.data]);
  const scrolled = ({
    currentTarget: { scrollTop, clientHeight, scrollHeight },
  }: {
    currentTarget: Element;
  }): void => {
    following.current = scrollTop + clientHeight >= scrollHeight - 8;
  };
  return (
    <Card title="Output" aside={!ended && <Badge tone="running">live</Badge>}>
      <Loaded live={live}>
        {(lines) =>
          lines.length === 0 ? (
            <Empty title={ended ? 'It wrote nothing' : 'Nothing written yet'} />
          ) : (
            <div class="output" role="log" tabIndex={0} ref={box} onScroll={scrolled}>
              {lines.map(({ attempt, line, at, source, text }, index) => {
                const previous =
                  lines[index - 1]?.attempt === attempt ? lines[index - 1] : undefined;
                return (
                  <div key={`${attempt}/${line}`}>
                    {!previous && <h3>Attempt {attempt}</h3>}
                    {line !== (previous?.line ?? 0) + 1 && (
                      <h3>Lines dropped: only the end is kept</h3>
                    )}
                    <p class={source}>
                      <time dateTime={at}>{stamp(at).slice(11)}</time>
                      <bdi>{text}</bdi>
                    </p>
                  </div>
                );
              })}
            </div>
          )
        }
      </Loaded>
    </Card>
  );
}
