import type { JSX } from 'preact';
import type { QueueStatus } from '#engine';
import { useLive } from '../api.js';
import { Enqueue } from '../parts/enqueue.js';
import { QueueTable } from '../parts/queue-table.js';
import { Empty, Loaded } from '../parts/states.js';

export function QueuesPage(): JSX.Element {
  const live = useLive<QueueStatus[]>('v1/queues');
  return (
    <>
      <div class="title">
        <h1>Queues</h1>
        <div class="actions">
          <a class="button" href="queues">
            Open in bull-board
          </a>
          <Enqueue />
        </div>
      </div>
      <Loaded live={live}>
        {(queues) => (
          <div class="card">
            {queues.length > 0 ? (
              <QueueTable queues={queues} />
            ) : (
              <Empty title="No queues yet">
                A queue appears here with its first run or worker.
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </>
  );
}
