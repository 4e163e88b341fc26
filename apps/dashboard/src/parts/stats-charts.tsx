import type { ComponentChildren, JSX } from 'preact';
import type { JobStats, OutcomeStats, StatsPoint } from '#engine';
import { count, number, span, stamp } from '../format.js';
import { Legend } from './marks.js';
import { runsHref } from './run-filter.js';
import { Empty } from './states.js';
import { Card } from './values.js';

export const OUTCOMES = ['succeeded', 'failed', 'cancelled', 'skipped'] as const;

interface Slot {
  at: number;
  point: StatsPoint | undefined;
}

/** A line of a chart. Its name is also its class. */
type Line = [name: string, measure: (point: StatsPoint) => number | undefined];

const totalOf = (stats: OutcomeStats | undefined): number =>
  OUTCOMES.reduce((sum, outcome) => sum + (stats?.[outcome] ?? 0), 0);

/** Of the runs that succeeded or failed. */
export function successRate({ succeeded, failed }: OutcomeStats): number | undefined {
  return succeeded + failed > 0 ? succeeded / (succeeded + failed) : undefined;
}

/** Rounded down, so that one failure in a million is not 100%. */
export const percent = (share: number | undefined): string =>
  share === undefined ? '' : `${Math.floor(share * 1000 + 1e-9) / 10}%`;

/** Every step of the span, including those that had no outcome. */
function slotsOf({ since, until, stepMs, series }: JobStats): Slot[] {
  const points = new Map(series.map((point) => [Date.parse(point.at), point]));
  const first = Math.floor(Date.parse(since) / stepMs) * stepMs;
  const length = Math.floor((Date.parse(until) - first) / stepMs) + 1;
  return Array.from({ length }, (_, index) => first + index * stepMs).map((at) => ({
    at,
    point: points.get(at),
  }));
}

const describeOutcomes = (stats: OutcomeStats): string =>
  OUTCOMES.flatMap((one) => (stats[one] > 0 ? `${number(stats[one])} ${one}` : [])).join(', ');

function Stacks({ slots }: { slots: Slot[] }): JSX.Element {
  const most = Math.max(...slots.map(({ point }) => totalOf(point)), 1);
  return (
    <div class="stacks">
      {slots.map(({ at, point }) => (
        <div key={at}>
          {OUTCOMES.map(
            (one) =>
              point &&
              point[one] > 0 && (
                <i class={one} style={{ height: `${(100 * point[one]) / most}%` }} />
              ),
          )}
        </div>
      ))}
    </div>
  );
}

/** The throughput chart, small enough for a row of a table. */
export function Sparkline({ stats }: { stats: JobStats }): JSX.Element {
  return (
    <div class="sparkline" role="img" aria-label={describeOutcomes(stats)}>
      <Stacks slots={slotsOf(stats)} />
    </div>
  );
}

function Lines({
  slots,
  lines,
  most,
}: {
  slots: Slot[];
  lines: Line[];
  most: number;
}): JSX.Element {
  return (
    <svg viewBox={`0 0 ${slots.length} 100`} preserveAspectRatio="none">
      {lines.map(([name, measure]) => {
        const places = slots.map(({ point }, index) => {
          const value = point && measure(point);
          return value === undefined ? '' : `${index + 0.5} ${100 - (100 * value) / (most || 1)}`;
        });
        const path = places.map((place, index) => place && (places[index - 1] ? 'L' : 'M') + place);
        return (
          <g class={name}>
            <path d={path.join('')} />
            <path class="dots" d={places.map((place) => place && `M${place}h0`).join('')} />
          </g>
        );
      })}
    </svg>
  );
}

function Plot({
  title,
  summary,
  stats,
  top,
  legend,
  describe,
  children,
}: {
  title: string;
  /** Empty if there is nothing to plot. */
  summary: string;
  stats: JobStats;
  top: string;
  legend: string[];
  describe: (point: StatsPoint) => string;
  children: ComponentChildren;
}): JSX.Element {
  const slots = slotsOf(stats);
  const runsIn = (at: number): string =>
    runsHref({
      job: stats.job ?? undefined,
      since: new Date(at).toISOString(),
      until: new Date(at + stats.stepMs - 1).toISOString(),
    });
  if (!summary)
    return (
      <Card title={title}>
        <Empty title="Nothing to plot" />
      </Card>
    );
  return (
    <Card title={title} aside={<span class="muted">{summary}</span>}>
      <div class="chart series" role="img" aria-label={`${title}: ${summary}`}>
        <div class="scale">
          <span>{top}</span>
          <span>0</span>
        </div>
        <div class="plot">
          {children}
          <div class="columns">
            {slots.map(({ at, point }) =>
              point ? (
                <a
                  href={runsIn(at)}
                  title={`From ${stamp(at)}: ${describe(point)}`}
                  tabIndex={-1}
                />
              ) : (
                <span />
              ),
            )}
          </div>
        </div>
        <div class="range">
          <span>{stamp(slots[0]?.at ?? stats.since)}</span>
          <span>{stamp(stats.until)}</span>
        </div>
      </div>
      <Legend states={legend} />
    </Card>
  );
}

function TimingPlot({
  title,
  stats,
  field,
}: {
  title: string;
  stats: JobStats;
  field: 'duration' | 'lateness';
}): JSX.Element {
  const most = Math.max(...stats.series.map((point) => point[field]?.p95Ms ?? 0));
  const describe = ({ [field]: timings }: OutcomeStats): string =>
    timings
      ? `median ${span(timings.p50Ms)}, p95 ${span(timings.p95Ms)}, at most ${span(timings.maxMs)}`
      : '';
  const lines: Line[] = [
    ['p95', (point): number | undefined => point[field]?.p95Ms],
    ['median', (point): number | undefined => point[field]?.p50Ms],
  ];
  return (
    <Plot
      title={title}
      summary={describe(stats)}
      stats={stats}
      top={span(most)}
      legend={['median', 'p95']}
      describe={describe}
    >
      <Lines slots={slotsOf(stats)} lines={lines} most={most} />
    </Plot>
  );
}

export function StatsCharts({ stats }: { stats: JobStats }): JSX.Element {
  const slots = slotsOf(stats);
  return (
    <div class="charts">
      <Plot
        title="Throughput"
        summary={`${count(totalOf(stats), 'outcome')}, in steps of ${span(stats.stepMs)}`}
        stats={stats}
        top={number(Math.max(...stats.series.map(totalOf)))}
        legend={[...OUTCOMES]}
        describe={describeOutcomes}
      >
        <Stacks slots={slots} />
      </Plot>
      <Plot
        title="Success rate"
        summary={percent(successRate(stats))}
        stats={stats}
        top="100%"
        legend={['succeeded']}
        describe={(point) => `${percent(successRate(point))} (${describeOutcomes(point)})`}
      >
        <Lines slots={slots} lines={[['succeeded', successRate]]} most={1} />
      </Plot>
      <TimingPlot title="Duration" stats={stats} field="duration" />
      <TimingPlot title="Lateness" stats={stats} field="lateness" />
    </div>
  );
}
