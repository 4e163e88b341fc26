import type { JSX } from 'preact';
import type { GroupStatus, QueueStatus } from '#engine';
import { groupUrl, queueUrl, useLive } from '../api.js';
import { number } from '../format.js';
import { CancelAll } from '../parts/bulk-actions.js';
import { Enqueue } from '../parts/enqueue.js';
import { GroupHold, PauseOrResume } from '../parts/holds.js';
import { describeLimits, EditGroupLimits, ownLimitsOf } from '../parts/limits.js';
import { QueueLink } from '../parts/links.js';
import { oldestWaitIn } from '../parts/queue-table.js';
import { runsHref } from '../parts/run-filter.js';
import { Loaded } from '../parts/states.js';
import { Totals } from '../parts/totals.js';
import { Badge, Card, Facts } from '../parts/values.js';

export function GroupPage({ queue, name }: { queue: string; name: string }): JSX.Element {
  const { data: status, error: outage } = useLive<QueueStatus>(`${queueUrl(queue)}/status`);
  const { data: group, error } = useLive<GroupStatus>(groupUrl(queue, name));
  // A group with no runs or settings has no record, and can be paused or limited all the same.
  const idle = error?.status === 404;
  const known = (group ?? idle) ? status : undefined;
  const filter = { queue, group: name };
  const total = (state: 'waiting' | 'running' | 'scheduled'): [string, string] => [
    number(group?.[state] ?? 0),
    runsHref({ state, ...filter }),
  ];
  return (
    <>
      <div class="title">
        <h1>
          <QueueLink name={queue} /> <span class="muted">/</span> <bdi>{name}</bdi>{' '}
          <span class="holds">
            {idle && <Badge tone="skipped">idle</Badge>}
            {group && status && <GroupHold group={group} queue={status} />}
          </span>
        </h1>
        {known && (
          <div class="actions">
            <PauseOrResume
              url={groupUrl(queue, name)}
              paused={group?.paused ?? false}
              what={name}
            />
            <CancelAll filter={filter} />
            <Enqueue {...filter} />
          </div>
        )}
      </div>
      <Loaded live={{ data: known, error: idle ? outage : (error ?? outage) }}>
        {({ limits: { perGroup } }) => (
          <>
            <Totals
              totals={[
                ['Waiting', ...total('waiting')],
                ['Longest wait', oldestWaitIn(group) || '–'],
                ['Running', ...total('running')],
                ['Not yet due', ...total('scheduled')],
              ]}
            />
            <Card
              title="Limits"
              aside={<EditGroupLimits queue={queue} name={name} group={group} />}
            >
              <Facts
                facts={{
                  'In force': describeLimits(group?.limits ?? perGroup) || 'No limit',
                  'Its own': describeLimits(ownLimitsOf(group)),
                  'The queue’s, for each group': describeLimits(perGroup),
                }}
              />
            </Card>
            <p>
              <a href={runsHref({ state: 'failed', ...filter })}>See its failed runs</a>
            </p>
          </>
        )}
      </Loaded>
    </>
  );
}
