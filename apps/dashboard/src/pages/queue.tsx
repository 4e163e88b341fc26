import type { JSX } from 'preact';
import type { GroupStatus, QueueStatus } from '#engine';
import { type Page, queueUrl, useLive, withQuery } from '../api.js';
import { number } from '../format.js';
import { Enqueue } from '../parts/enqueue.js';
import { Choice, Pager } from '../parts/finding.js';
import { GroupHold, PauseOrResume, QueueHolds } from '../parts/holds.js';
import { describeLimits, EditPerGroupLimits, EditQueueLimits } from '../parts/limits.js';
import { QueueLink } from '../parts/links.js';
import { oldestWait, oldestWaitIn } from '../parts/queue-table.js';
import { runsHref } from '../parts/run-filter.js';
import { Empty, Loaded } from '../parts/states.js';
import { Table } from '../parts/table.js';
import { Totals } from '../parts/totals.js';
import { Card, Facts } from '../parts/values.js';
import { hrefOf, type Route } from '../route.js';

export function QueuePage({ name, query }: { name: string } & Pick<Route, 'query'>): JSX.Element {
  const live = useLive<QueueStatus>(`${queueUrl(name)}/status`);
  return (
    <>
      <div class="title">
        <h1>
          <bdi>{name}</bdi> {live.data && <QueueHolds queue={live.data} />}
        </h1>
        {live.data && (
          <div class="actions">
            <PauseOrResume url={queueUrl(name)} paused={live.data.paused} what={name} />
            <Enqueue queue={name} />
          </div>
        )}
      </div>
      <Loaded live={live}>
        {(queue) => (
          <>
            <Totals
              totals={[
                ['Waiting', number(queue.waiting), runsHref({ state: 'waiting', queue: name })],
                ['Held', number(queue.held)],
                ['Longest wait', oldestWait(queue) || '–'],
                ['Running', number(queue.running), runsHref({ state: 'running', queue: name })],
                ['Later', number(queue.later)],
                ['Workers', number(queue.workers), hrefOf('workers')],
              ]}
            />
            <Limits queue={queue} />
            <Groups queue={queue} query={query} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Limits({ queue }: { queue: QueueStatus }): JSX.Element {
  const { limits } = queue;
  const own = describeLimits(limits);
  return (
    <Card
      title="Limits"
      aside={
        <div class="actions">
          <EditQueueLimits queue={queue} />
          <EditPerGroupLimits queue={queue} />
        </div>
      }
    >
      <Facts
        facts={{
          'The whole queue':
            own && limits.partitions > 1
              ? `${own}, in each of ${limits.partitions} partitions`
              : own || 'No limit',
          'Each group': describeLimits(limits.perGroup) || 'No limit',
        }}
      />
    </Card>
  );
}

function Groups({ queue, query }: { queue: QueueStatus } & Pick<Route, 'query'>): JSX.Element {
  const { paused = '', cursor } = query;
  const live = useLive<Page<GroupStatus>>(
    withQuery(`${queueUrl(queue.name)}/groups`, { paused, cursor, limit: 25 }),
    3000,
  );
  const finding = (
    <form
      class="actions"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        const group = new FormData(event.currentTarget).get('group') as string;
        location.assign(hrefOf('queues', queue.name, { group }));
      }}
    >
      <input
        type="search"
        name="group"
        aria-label="Open a group"
        placeholder="A group’s name"
        autocomplete="off"
      />
      <Choice
        label="Which groups"
        name="paused"
        value={paused}
        options={[
          ['', 'All'],
          ['true', 'Paused'],
        ]}
      />
    </form>
  );
  return (
    <>
      <Card title="Groups" aside={finding}>
        <Loaded live={live}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty
                title={paused ? 'No group is paused' : 'No group has unfinished runs or settings'}
              />
            ) : (
              <Table
                rows={items}
                keyOf={({ name }) => name}
                columns={[
                  {
                    title: 'Group',
                    look: 'lead',
                    cell: ({ name, limits }) => (
                      <>
                        <QueueLink name={queue.name} group={name} />
                        <small>{describeLimits(limits)}</small>
                      </>
                    ),
                  },
                  {
                    title: 'Held because',
                    look: 'whole',
                    cell: (group) => <GroupHold group={group} queue={queue} />,
                  },
                  { title: 'Waiting', look: 'number', cell: ({ waiting }) => number(waiting) },
                  { title: 'Longest wait', look: 'number', cell: oldestWaitIn },
                  { title: 'Running', look: 'number', cell: ({ running }) => number(running) },
                  {
                    title: 'Not yet due',
                    look: 'number',
                    cell: ({ scheduled }) => number(scheduled),
                  },
                ]}
              />
            )
          }
        </Loaded>
      </Card>
      {live.data && <Pager section="queues" name={queue.name} query={query} page={live.data} />}
    </>
  );
}
