import type { JSX } from 'preact';
import type { TimelineRow } from '#engine';
import { stamp } from '../format.js';
import { hrefOf } from '../route.js';

type RunSummary = TimelineRow['past'][number];

export function describeRunSummary({
  scheduledAt,
  dueAt,
  state,
  reason,
  count,
}: RunSummary): string {
  const due = dueAt === scheduledAt ? '' : `, due ${stamp(dueAt)}`;
  return `${stamp(scheduledAt)}${due}: ${state}${reason ? ` (${reason})` : ''}${count && count > 1 ? `, ${count} ticks` : ''}`;
}

/** The latest outcomes, oldest first. The keyboard reaches them through the schedule's page. */
export function Strip({ marks }: { marks: RunSummary[] }): JSX.Element {
  if (marks.length === 0) return <span class="muted">no runs yet</span>;
  const failed = marks.filter(({ state }) => state === 'failed').length;
  return (
    <span class="strip" role="img" aria-label={`${failed} of the latest ${marks.length} failed`}>
      {marks.map((mark) => (
        <a
          key={mark.id}
          class={`mark ${mark.state}`}
          href={hrefOf('runs', mark.id)}
          title={describeRunSummary(mark)}
          tabIndex={-1}
        />
      ))}
    </span>
  );
}

export function Legend({ states }: { states: string[] }): JSX.Element {
  return (
    <p class="legend">
      {states.map((state) => (
        <span>
          <i class={`mark ${state}`} />
          {state}
        </span>
      ))}
    </p>
  );
}
