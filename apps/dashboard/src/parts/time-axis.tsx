import type { ComponentChildren, JSX } from 'preact';
import type { Attempt, Child, Run, Step } from '#engine';
import { span, stamp } from '../format.js';
import { hrefOf } from '../route.js';
import { toneOf } from './attempts.js';
import { Legend } from './marks.js';
import { runsHref } from './run-filter.js';
import { Card } from './values.js';

interface Bar {
  from: number;
  to: number;
  tone: string;
  what: string;
}

interface Lane {
  name: ComponentChildren;
  bars: Bar[];
  isChild?: boolean;
}

const MAX_STEPS = 100;

function bar(from: string, to: string | null, tone: string, what: string): Bar {
  const start = Date.parse(from);
  return { from: start, to: Math.max(to ? Date.parse(to) : Date.now(), start), tone, what };
}

const attemptBar = (attempt: Attempt): Bar =>
  bar(
    attempt.startedAt,
    attempt.finishedAt,
    // An attempt that ended in order to wait was at work until then.
    toneOf(attempt) === 'waiting' ? 'running' : toneOf(attempt),
    `Attempt ${attempt.attempt}${attempt.cause ? `, ${attempt.cause}` : ''}`,
  );

function childLane({ id, job, state, dueAt, startedAt, finishedAt }: Child): Lane {
  return {
    isChild: true,
    name: (
      <a href={hrefOf('runs', id)} title={id}>
        <bdi>{job}</bdi> <bdi class="id">{id}</bdi>
      </a>
    ),
    bars: [
      state !== 'scheduled' &&
        Date.parse(dueAt) <= Date.parse(finishedAt ?? dueAt) &&
        bar(dueAt, startedAt ?? finishedAt, 'waiting', 'Waiting'),
      (startedAt ?? finishedAt) !== null &&
        bar(startedAt ?? finishedAt ?? '', finishedAt, state, state),
    ].filter((one) => one !== false),
  };
}

function stepLanes(run: Run, step: Step, children: Child[]): Lane[] {
  const { name, kind, completion, startedAt, finishedAt } = step;
  const own = children.filter((child) => child.step === name && child.completion === completion);
  const others = (step.children?.count ?? 0) - own.length;
  const title = (
    <>
      <bdi>{name}</bdi> {kind !== 'step' && <span class="muted">{kind}</span>}
    </>
  );
  return [
    {
      name: title,
      bars: [
        bar(
          startedAt,
          finishedAt ?? run.finishedAt,
          kind === 'step' ? 'succeeded' : 'waiting',
          name,
        ),
      ],
    },
    ...own.map(childLane),
    ...(others > 0
      ? [
          {
            isChild: true,
            name: <a href={runsHref({ parent: run.id })}>{others} not drawn</a>,
            bars: [],
          },
        ]
      : []),
  ];
}

/** What a run did when. Steps that a retry took over belong to the time of the earlier run, and are left out. */
export function TimeAxis({
  run,
  steps,
  childRuns = [],
}: {
  run: Run;
  steps: Step[];
  childRuns?: Child[];
}): JSX.Element | null {
  const own = steps.filter((step) => step.run === run.id);
  if (own.length === 0 && run.attemptHistory.length < 2) return null;
  const lanes: Lane[] = [
    { name: 'Attempts', bars: run.attemptHistory.map(attemptBar) },
    ...own.slice(-MAX_STEPS).flatMap((step) => stepLanes(run, step, childRuns)),
  ];
  const all = lanes.flatMap(({ bars }) => bars);
  const start = Math.min(...all.map(({ from }) => from));
  const length = Math.max(...all.map(({ to }) => to - start), 1);
  const share = (ms: number): string => `${(100 * ms) / length}%`;
  return (
    <Card
      title="Time axis"
      aside={
        <span class="muted">
          {span(length)} from {stamp(start)}
          {own.length > MAX_STEPS && `, with the last ${MAX_STEPS} steps`}
        </span>
      }
    >
      <ol class="time-axis">
        {lanes.map(({ name, bars, isChild }) => (
          <li class={isChild ? 'child' : undefined}>
            <div class="lane-name">{name}</div>
            <div class="spans" role="img" aria-label={bars.map(describe).join('; ') || 'Not begun'}>
              {bars.map((one) => (
                <i
                  class={`mark ${one.tone}`}
                  title={describe(one)}
                  style={{ left: share(one.from - start), width: share(one.to - one.from) }}
                />
              ))}
            </div>
            <span class="muted">
              {bars.length > 0 && span(bars.reduce((sum, { from, to }) => sum + to - from, 0))}
            </span>
          </li>
        ))}
        <li class="ruler" aria-hidden>
          <div>
            {[0, 0.5, 1].map((part) => (
              <span>{part === 0 ? 0 : span(part * length)}</span>
            ))}
          </div>
        </li>
      </ol>
      <Legend states={[...new Set(all.map(({ tone }) => tone))]} />
    </Card>
  );
}

function describe({ what, from, to }: Bar): string {
  return `${what}: ${span(to - from)} from ${stamp(from)}`;
}
