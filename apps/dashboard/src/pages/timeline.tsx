import type { ComponentChildren, JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { TimelineRow, WindowStatus } from '#engine';
import { type Page, useLive, withQuery } from '../api.js';
import { stamp } from '../format.js';
import { Choice, Pager, Search, searchQuery } from '../parts/finding.js';
import { describeRunSummary, Legend } from '../parts/marks.js';
import { Loaded } from '../parts/states.js';
import { ScheduleLink } from '../parts/values.js';
import { hrefOf, type Route } from '../route.js';
import { NoSchedules } from './schedules.js';

const HOUR = 3_600_000;
const REACHES: [string, string][] = [
  ['0.1', '6 minutes'],
  ['1', 'An hour'],
  ['12', '12 hours'],
  ['168', 'A week'],
];

// For each schedule, on each side of now.
const MARKS = 60;

type Place = (time: string | number) => number;

export function TimelinePage({ query }: Pick<Route, 'query'>): JSX.Element {
  const [hours = '12'] = REACHES.find(([one]) => one === query.hours) ?? [];
  const reach = Number(hours) * HOUR;
  const live = useLive<Page<TimelineRow>>(
    withQuery('v1/timeline', {
      ...searchQuery(query.q),
      cursor: query.cursor,
      limit: 25,
      marks: MARKS,
      behind: `${reach}ms`,
      ahead: `${reach}ms`,
    }),
    5000,
  );
  const at = useMemo(
    () => new Date(Date.now() - reach).toISOString(),
    [reach, Math.floor(Date.now() / reach)],
  );
  const windows =
    useLive<WindowStatus[]>(withQuery('v1/windows', { at, count: MARKS }), 30_000).data ?? [];
  const shownWindows = query.cursor
    ? []
    : windows.filter(({ name }) => name.includes(query.q ?? '')).slice(0, 25);

  const now = Date.now();
  const place: Place = (time) =>
    Math.min(Math.max(50 + (50 * (new Date(time).getTime() - now)) / reach, 0), 100);
  return (
    <>
      <div class="title">
        <h1>Timeline</h1>
        <div class="actions">
          <Search value={query.q} />
          <Choice
            label="How far each way"
            name="hours"
            value={hours}
            options={REACHES.map(([value, text]) => [value, `${text} each way`])}
          />
        </div>
      </div>
      <Loaded live={live}>
        {(page) => (
          <>
            <div class="card timeline">
              {page.items.length + shownWindows.length === 0 ? (
                <NoSchedules search={query.q} />
              ) : (
                <>
                  <Lane label="" axis>
                    {[-1, -0.5, 0, 0.5, 1].map((part) => (
                      <span>
                        {part === 0
                          ? 'now'
                          : stamp(now + part * reach).slice(
                              ...(reach > 24 * HOUR ? [5, 10] : [11, 16]),
                            )}
                      </span>
                    ))}
                  </Lane>
                  {shownWindows.map(({ name, next }) => (
                    <Lane
                      key={`window:${name}`}
                      label={
                        <>
                          <bdi>{name}</bdi> <span class="muted">window</span>
                        </>
                      }
                    >
                      {next
                        .filter(({ start, end }) => place(end) > place(start))
                        .map(({ start, end }) => (
                          <i
                            class="mark open"
                            style={stretch(place(start), place(end))}
                            title={`Open from ${stamp(start)} to ${stamp(end)}`}
                          />
                        ))}
                    </Lane>
                  ))}
                  {page.items.map((row) => (
                    <Ticks key={row.name} row={row} place={place} />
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
                    ]}
                  />
                </>
              )}
            </div>
            <Pager section="timeline" query={query} page={page} />
          </>
        )}
      </Loaded>
    </>
  );
}

const stretch = (from: number, to: number): Record<string, string> => ({
  left: `${from}%`,
  width: `${to - from}%`,
});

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

function Ticks({
  row: { name, past, coming },
  place,
}: {
  row: TimelineRow;
  place: Place;
}): JSX.Element {
  const [earliest, latest] = [past.at(-MARKS), coming[MARKS - 1]];
  const more = 'More ticks than fit here; choose a shorter reach';
  return (
    <Lane label={<ScheduleLink name={name} />}>
      {earliest && (
        <i class="mark more" style={stretch(0, place(earliest.scheduledAt))} title={more} />
      )}
      {latest && <i class="mark more" style={stretch(place(latest), 100)} title={more} />}
      {coming.map((due) => (
        <i
          key={due}
          class="mark coming"
          style={{ left: `${place(due)}%` }}
          title={`Due ${stamp(due)}`}
        />
      ))}
      {past.map((mark) => (
        <a
          key={mark.id}
          class={`mark ${mark.state}`}
          style={stretch(place(mark.scheduledAt), place(mark.until ?? mark.scheduledAt))}
          href={hrefOf('runs', mark.id)}
          title={describeRunSummary(mark)}
          aria-label={describeRunSummary(mark)}
          tabIndex={-1}
        />
      ))}
    </Lane>
  );
}
