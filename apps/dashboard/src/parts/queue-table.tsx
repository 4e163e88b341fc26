import type { JSX } from 'preact';
import type { GroupStatus, QueueStatus } from '#engine';
import { number, span, spanBetween } from '../format.js';
import { QueueHolds } from './holds.js';
import { describeLimits } from './limits.js';
import { QueueLink } from './links.js';
import { Table } from './table.js';

export const oldestWait = ({ waiting, ageMs }: QueueStatus): string =>
  waiting > 0 && ageMs > 0 ? span(ageMs) : '';

export const oldestWaitIn = (group: GroupStatus | undefined): string =>
  spanBetween(group?.waitingSince ?? null, new Date().toISOString());

function limitsOf({ limits }: QueueStatus): string {
  const perGroup = describeLimits(limits.perGroup);
  return [describeLimits(limits), perGroup && `each group ${perGroup}`].filter(Boolean).join('; ');
}

export function QueueTable({ queues }: { queues: QueueStatus[] }): JSX.Element {
  return (
    <Table
      rows={queues}
      keyOf={({ name }) => name}
      columns={[
        {
          title: 'Queue',
          look: 'whole',
          cell: (queue) => (
            <>
              <QueueLink name={queue.name} /> <QueueHolds queue={queue} />
              <span class="under">{limitsOf(queue)}</span>
            </>
          ),
        },
        { title: 'Waiting', look: 'number', cell: ({ waiting }) => number(waiting) },
        { title: 'Held', look: 'number', cell: ({ held }) => number(held) },
        { title: 'Longest wait', look: 'number', cell: oldestWait },
        { title: 'Running', look: 'number', cell: ({ running }) => number(running) },
        { title: 'Later', look: 'number extra', cell: ({ later }) => number(later) },
        { title: 'Workers', look: 'number', cell: ({ workers }) => number(workers) },
      ]}
    />
  );
}
