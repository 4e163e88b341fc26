import type { ComponentChildren, JSX } from 'preact';
import type { TimelineRow, WindowStatus } from '#engine';
import { type Live, type Page, type Query, useLive, withQuery } from '../api.js';
import { stamp } from '../format.js';
import { Pager, Search } from '../parts/finding.js';
import { describeRunSummary, Legend } from '../parts/marks.js';
import { Loaded } from '../parts/states.js';
import { ClockChange, placeIn, type Range, TimelineAxis } from '../parts/timeline-axis.js';
import { ScheduleLink } from '../parts/values.js';
import { hrefOf, refine, type Route } from '../route.js';
import { currentZone } from '../zone.js';
import { NoSchedules } from './schedules.js';

const HOUR = 3_600_000;
const REACHES = new Map([
  ['0.1', '6 minutes'],
  ['1', 'An hour'],
  ['12', '12 hours'],
  ['168', 'A week'],
]);

const LANES = 25;

// For each schedule, on each side of now.
const MARKS = 60;
const SPANS = 200;

const MORE = 'There is more than fits here; choose a shorter time';

const iso = (time: number): string => new Date(time).toISOString();

export function TimelinePage({ query }: Pick<Route, 'query'>): JSX.Element {
  const { day } = query;
  const hours = query.hours && REACHES.has(query.hours) ? query.hours : '12';
  const choose = (value: string): void =>
    refine(
      value === 'day'
        ? { day: stamp(Date.now()).slice(0, 10), hours: undefined }
        : { day: undefined, hours: value },
    );
  return (
    <>
      <div class="title">
        <h1>Timeline</h1>
        <div class="actions">
          <Search value={query.q} />
          <select
            aria-label="Time shown"
            value={day ? 'day' : hours}
            onChange={({ currentTarget }) => choose(currentTarget.value)}
          >
            {[...REACHES].map(([value, text]) => (
              <option value={value}>{text} each way</option>
            ))}
            <option value="day">One day</option>
          </select>
          {day && (
            <input
              type="date"
              aria-label={`Day, in ${currentZone()}`}
              value={day}
              onChange={({ currentTarget: { value } }) => value && refine({ day: value })}
            />
          )}
        </div>
      </div>
      {day ? (
        <Day day={day} query={query} />
      ) : (
        <AroundNow reach={Number(hours) * HOUR} query={query} />
      )}
    </>
  );
}

/** From midnight to midnight in the page's zone, which need not be 24 hours. */
function Day({ day, query }: { day: string; query: Route['query'] }): JSX.Element {
  const url = (bound: string): string =>
    withQuery('v1/time', { text: day, timeZone: currentZone(), bound });
  const start = useLive<{ at: string }>(url('start'), Infinity);
  const end = useLive<{ at: string }>(url('end'), Infinity);
  const live: Live<{ from: string; to: string }> = {
    data: start.data && end.data && { from: start.data.at, to: end.data.at },
    error: start.error ?? end.error,
  };
  return (
    <Loaded live={live}>
      {({ from, to }) => {
        const range = { from: Date.parse(from), to: Date.parse(to) + 1 };
        return <Lanes query={query} bounds={{ from, to }} range={() => range} />;
      }}
    </Loaded>
  );
}

function AroundNow({ reach, query }: { reach: number; query: Route['query'] }): JSX.Element {
  return (
    <Lanes
      query={query}
      bounds={{ behind: `${reach}ms`, ahead: `${reach}ms` }}
      range={() => ({ from: Date.now() - reach, to: Date.now() + reach })}
    />
  );
}

function Lanes({
  query,
  bounds,
  range: rangeNow,
}: {
  query: Route['query'];
  /** As the API takes them. */
  bounds: Query;
  range: () => Range;
}): JSX.Element {
  const live = useLive<Page<TimelineRow>>(
    withQuery('v1/timeline', {
      search: query.q,
      cursor: query.cursor,
      limit: LANES,
      marks: MARKS,
      ...bounds,
    }),
    5000,
  );
  const range = rangeNow();
  // Rounded, so that the request stays the same while the range moves on a little.
  const step = Math.ceil((range.to - range.from) / 20);
  const windows = useLive<WindowStatus[]>(
    withQuery('v1/windows', {
      at: iso(Math.floor(range.from / step) * step),
      count: SPANS,
      search: query.q,
      after: query.windows,
      limit: LANES + 1,
    }),
    30_000,
  );
  const shownWindows = query.cursor ? [] : (windows.data ?? []);
  const now = placeIn(range, Date.now());
  return (
    <Loaded live={{ ...live, error: live.error ?? windows.error }}>
      {(page) => (
        <>
          <ClockChange range={range} />
          <div class="card timeline" style={{ '--now': `${now % 100 === 0 ? -100 : now}%` }}>
            {page.items.length + shownWindows.length === 0 ? (
              <NoSchedules search={query.q} />
            ) : (
              <>
                <Lane label="" axis>
                  <TimelineAxis range={range} />
                </Lane>
                {shownWindows.slice(0, LANES).map((window) => (
                  <Spans key={`window:${window.name}`} window={window} range={range} />
                ))}
                <WindowPager query={query} windows={shownWindows} />
                {page.items.map((row) => (
                  <Ticks key={row.name} row={row} range={range} />
                ))}
                <Legend
                  states={[
                    'succeeded',
                    'failed',
                    'running',
                    'waiting',
                    'skipped',
                    'coming',
                    'open',
                    'more',
                    'now',
                  ]}
                />
              </>
            )}
          </div>
          <Pager section="timeline" query={query} page={page} />
        </>
      )}
    </Loaded>
  );
}

function WindowPager({
  query,
  windows,
}: {
  query: Route['query'];
  windows: WindowStatus[];
}): JSX.Element | null {
  const last = windows.length > LANES ? windows[LANES - 1]?.name : undefined;
  if (query.cursor ?? !(last ?? query.windows)) return null;
  const href = (after?: string): string =>
    hrefOf('timeline', undefined, { ...query, windows: after });
  return (
    <nav class="window-pages" aria-label="Pages of windows">
      {query.windows && <a href={href()}>First windows</a>}
      {last && <a href={href(last)}>More windows</a>}
    </nav>
  );
}

function stretch(range: Range, from: string | number, to: string | number): Record<string, string> {
  const left = placeIn(range, from);
  return { left: `${left}%`, width: `${Math.max(placeIn(range, to) - left, 0)}%` };
}

function Lane({
  label,
  axis,
  children,
}: {
  label: ComponentChildren;
  axis?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <div class="lane">
      <div class="lane-name">{label}</div>
      <div class={axis ? 'axis' : 'track'}>{children}</div>
    </div>
  );
}

function Spans({
  window: { name, next },
  range,
}: {
  window: WindowStatus;
  range: Range;
}): JSX.Element {
  const last = next[SPANS - 1]?.end;
  return (
    <Lane
      label={
        <>
          <bdi>{name}</bdi> <span class="muted">window</span>
        </>
      }
    >
      {next
        .filter(({ start, end }) => placeIn(range, end) > placeIn(range, start))
        .map(({ start, end }) => (
          <i
            class="mark open"
            style={stretch(range, start, end)}
            title={`Open from ${stamp(start)} to ${stamp(end)}`}
          />
        ))}
      {last && Date.parse(last) < range.to && (
        <i class="mark more" style={stretch(range, last, range.to)} title={MORE} />
      )}
    </Lane>
  );
}

function Ticks({
  row: { name, past, coming },
  range,
}: {
  row: TimelineRow;
  range: Range;
}): JSX.Element {
  const [earliest, latest] = [past.at(-MARKS), coming[MARKS - 1]];
  // One that is not due yet is among those to come.
  const due = past.filter(({ state }) => state !== 'scheduled');
  return (
    <Lane label={<ScheduleLink name={name} />}>
      {earliest && (
        <i class="mark more" style={stretch(range, range.from, earliest.dueAt)} title={MORE} />
      )}
      {latest && <i class="mark more" style={stretch(range, latest, range.to)} title={MORE} />}
      {coming.map((dueAt) => (
        <i
          class="mark coming"
          style={{ left: `${placeIn(range, dueAt)}%` }}
          title={`Due ${stamp(dueAt)}`}
        />
      ))}
      {due.map((mark) => (
        <a
          key={mark.id}
          class={`mark ${mark.state}`}
          style={stretch(range, mark.dueAt, mark.until ?? mark.dueAt)}
          href={hrefOf('runs', mark.id)}
          title={describeRunSummary(mark)}
          aria-label={describeRunSummary(mark)}
          tabIndex={-1}
        />
      ))}
    </Lane>
  );
}
