import type { JSX } from 'preact';
import type { Attempt, AttemptCause } from '#engine';
import { spanBetween } from '../format.js';
import { Table } from './table.js';
import { Badge, Card, Time } from './values.js';

const NOT_FAILURES: AttemptCause[] = ['RetryAfter', 'Suspended', 'Shutdown'];

export function toneOf({ cause, finishedAt }: Attempt): string {
  if (cause) return NOT_FAILURES.includes(cause) ? 'waiting' : 'failed';
  return finishedAt ? 'succeeded' : 'running';
}

export function Attempts({ attempts }: { attempts: Attempt[] }): JSX.Element {
  return (
    <Card title="Attempts">
      <Table
        rows={attempts}
        keyOf={({ attempt }) => String(attempt)}
        columns={[
          { title: 'Attempt', look: 'tight', cell: ({ attempt }) => attempt },
          { title: 'Started', look: 'tight', cell: (one) => <Time at={one.startedAt} /> },
          {
            title: 'Took',
            look: 'number',
            cell: (one) => spanBetween(one.startedAt, one.finishedAt),
          },
          {
            title: 'Worker',
            look: 'tight extra',
            cell: ({ worker }) => <code>{worker}</code>,
          },
          {
            title: 'Outcome',
            look: 'whole',
            cell: outcomeOf,
          },
        ]}
      />
    </Card>
  );
}

function outcomeOf(attempt: Attempt): JSX.Element {
  const { cause, error, step } = attempt;
  return (
    <>
      <Badge tone={toneOf(attempt)}>{cause ?? toneOf(attempt)}</Badge>
      {step !== null && <bdi class="muted"> in {step}</bdi>}
      {error && <ErrorText text={error} />}
    </>
  );
}

function ErrorText({ text }: { text: string }): JSX.Element {
  const [first, ...rest] = text.replace(/^Error: /, '').split('\n');
  return rest.length > 0 ? (
    <details>
      <summary>{first}</summary>
      <pre>{rest.join('\n')}</pre>
    </details>
  ) : (
    <> {first}</>
  );
}
