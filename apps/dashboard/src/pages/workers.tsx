import type { JSX } from 'preact';
import type { Overview } from '#engine';
import { useLive } from '../api.js';
import { count, span } from '../format.js';
import { Empty, Loaded } from '../parts/states.js';
import { Table } from '../parts/table.js';
import { Ago, Badge, Card } from '../parts/values.js';

type Process = Overview['processes'][number];

const SKEW_SHOWN_MS = 2000;

const identity = {
  title: 'Process',
  look: 'lead',
  cell: ({ id, version, node, zoneData }: Process): JSX.Element => (
    <>
      <code>{id}</code>
      <small>
        {version} · Node {node} · zones {zoneData}
      </small>
    </>
  ),
};

const started = {
  title: 'Started',
  look: 'tight titled',
  cell: ({ startedAt, skewMs }: Process): JSX.Element => (
    <>
      <Ago at={startedAt} />{' '}
      {Math.abs(skewMs) > SKEW_SHOWN_MS && (
        <Badge tone="waiting">clock {span(Math.abs(skewMs))} off</Badge>
      )}
    </>
  ),
};

export function WorkersPage(): JSX.Element {
  const live = useLive<Overview>('v1/overview');
  return (
    <>
      <h1>Workers</h1>
      <Loaded live={live}>
        {({ processes }) => {
          const [workers, producers] = [
            processes.filter((one) => one.role === 'worker'),
            processes.filter((one) => one.role === 'producer'),
          ];
          return (
            <>
              <Card title={count(workers.length, 'worker')}>
                {workers.length === 0 ? (
                  <Empty title="No worker is alive">
                    Nothing is executed until you start <code>cronledger worker</code>.
                  </Empty>
                ) : (
                  <Table
                    rows={workers}
                    keyOf={({ id }) => id}
                    columns={[
                      identity,
                      {
                        title: 'Running',
                        look: 'tight titled',
                        cell: ({ running, concurrency, queues, draining }) => (
                          <>
                            {running} of {concurrency * queues.length}{' '}
                            {draining && <Badge tone="waiting">draining</Badge>}
                          </>
                        ),
                      },
                      {
                        title: 'Queues',
                        look: 'roomy titled',
                        cell: ({ queues }) => queues.join(', '),
                      },
                      {
                        title: 'Handles',
                        look: 'whole titled',
                        cell: ({ jobs, allowed }) =>
                          [...jobs, ...allowed.map((kind) => `any ${kind}`)].join(', '),
                      },
                      started,
                    ]}
                  />
                )}
              </Card>
              <Card title={count(producers.length, 'producer')}>
                {producers.length === 0 ? (
                  <Empty title="No producer is alive">
                    No tick becomes a run until you start <code>cronledger producer</code>.
                  </Empty>
                ) : (
                  <Table
                    rows={producers}
                    keyOf={({ id }) => id}
                    columns={[
                      identity,
                      {
                        title: 'State',
                        cell: ({ partitions }) =>
                          partitions.length > 0 ? (
                            <>
                              <Badge tone="succeeded">producing</Badge>{' '}
                              <span class="muted">{count(partitions.length, 'partition')}</span>
                            </>
                          ) : (
                            <Badge tone="skipped">standing by</Badge>
                          ),
                      },
                      started,
                    ]}
                  />
                )}
              </Card>
            </>
          );
        }}
      </Loaded>
    </>
  );
}
