// Why runs are held, and the pause that an operator holds them with.
import type { JSX } from 'preact';
import type { GroupStatus, QueueStatus } from '#engine';
import { request } from '../api.js';
import { count, number } from '../format.js';
import { Action } from './action.js';
import { Ago, Badge } from './values.js';

export function PauseOrResume({
  url,
  paused,
  what,
}: {
  url: string;
  paused: boolean;
  what: string;
}): JSX.Element {
  return paused ? (
    <Action key="resume" label="Resume" act={() => request(`${url}/resume`, {})}>
      <p>
        The runs of <bdi>{what}</bdi> start again. This also ends any hold that a handler has asked
        for.
      </p>
    </Action>
  ) : (
    <Action key="pause" label="Pause" act={() => request(`${url}/pause`, {})}>
      <p>
        No run of <bdi>{what}</bdi> starts until it is resumed. Attempts under way go on.
      </p>
    </Action>
  );
}

function RateLimited({ until }: { until: string | null }): JSX.Element {
  return (
    <span>
      <Badge tone="waiting">rate limited</Badge>
      {until && (
        <>
          {' '}
          ends <Ago at={until} />
        </>
      )}
    </span>
  );
}

/** Nothing if all its runs are free to start. */
export function QueueHolds({ queue }: { queue: QueueStatus }): JSX.Element | null {
  const { paused, limitedUntil, waiting, workers, unserved, pausedGroups } = queue;
  const holds = [
    paused && <Badge tone="waiting">paused</Badge>,
    limitedUntil && <RateLimited until={limitedUntil} />,
    workers === 0 && waiting > 0 && <Badge tone="failed">no worker</Badge>,
    pausedGroups.count > 0 && (
      <Badge tone="waiting">{count(pausedGroups.count, 'paused group')}</Badge>
    ),
    ...unserved.map(({ needs, reason, count: runs }) => (
      <span>
        <Badge tone="failed">{reason}</Badge> {count(runs, 'run')} of <bdi>{needs}</bdi>
      </span>
    )),
  ].filter(Boolean);
  return holds.length > 0 ? <span class="holds">{holds}</span> : null;
}

export function GroupHold({
  group,
  queue,
}: {
  group: GroupStatus;
  queue: QueueStatus;
}): JSX.Element | null {
  const { reason, waiting, running, limitedUntil, limits } = group;
  if (group.paused) return <Badge tone="waiting">paused</Badge>;
  if (waiting === 0) return null;
  if (queue.paused) return <Badge tone="waiting">queue paused</Badge>;
  if (reason === 'RateLimited') return <RateLimited until={limitedUntil} />;
  if (reason === null) return null;
  return (
    <span>
      <Badge tone="waiting">at its limit</Badge>{' '}
      {limits.ordered ? 'behind an earlier run' : `with ${number(running)} running`}
    </span>
  );
}
