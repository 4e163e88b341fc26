import type { ComponentChildren, JSX } from 'preact';
import type { Run, Step } from '#engine';
import { request, runUrl, useLive } from '../api.js';
import { spanBetween } from '../format.js';
import { hrefOf } from '../route.js';
import { Action, Field } from './action.js';
import { Table } from './table.js';
import { Card, Json, Time } from './values.js';

/** Nothing for a run that has no steps. */
export function Steps({ run: { id, finishedAt } }: { run: Run }): JSX.Element | null {
  const { data: steps = [] } = useLive<Step[]>(`${runUrl(id)}/steps`, finishedAt ? Infinity : 3000);
  if (steps.length === 0) return null;
  return (
    <Card title="Steps">
      <Table
        rows={steps}
        keyOf={({ completion, name }) => `${completion}:${name}`}
        columns={[
          { title: 'Step', cell: ({ name }) => <bdi>{name}</bdi> },
          { title: 'Kind', look: 'tight', cell: ({ kind }) => kind },
          { title: 'Started', look: 'tight extra', cell: (step) => <Time at={step.startedAt} /> },
          {
            title: 'Took',
            look: 'number',
            cell: (step) => spanBetween(step.startedAt, step.finishedAt) || 'unfinished',
          },
          { title: 'Detail', look: 'whole', cell: detailOf },
        ]}
      />
    </Card>
  );
}

function detailOf(step: Step): ComponentChildren {
  const { run, finishedAt, wakeAt, messages, received, children, result } = step;
  if (children)
    return (
      <a href={hrefOf('runs', undefined, { parent: run })}>
        {children.count - children.unfinished} of {children.count} ended, {children.failed} without
        success
      </a>
    );
  if (result !== null)
    return (
      <details>
        <summary>{received === null ? 'Result' : <bdi>Received {received}</bdi>}</summary>
        <Json value={result} />
      </details>
    );
  if (received !== null) return <bdi>Received {received}</bdi>;
  if (messages && finishedAt !== null) return 'Timed out';
  return (
    <>
      {messages && <bdi>For {messages.join(' or ')} </bdi>}
      {wakeAt && (
        <>
          {messages ? 'until' : 'Until'} <Time at={wakeAt} />
        </>
      )}
    </>
  );
}

export function SendMessage({ id }: { id: string }): JSX.Element {
  const send = async ({ name, data = 'null' }: Record<string, string>): Promise<string> => {
    await request(`${runUrl(id)}/send`, { name, data: JSON.parse(data) as unknown });
    return 'The message has been sent.';
  };
  return (
    <Action label="Send a message" act={send}>
      <p>The message is kept until the handler receives it.</p>
      <Field label="Name" name="name" required />
      <Field label="Data, as JSON" name="data" placeholder='{"from":"ops"}' />
    </Action>
  );
}
