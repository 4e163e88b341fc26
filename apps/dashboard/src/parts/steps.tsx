import type { ComponentChildren, JSX } from 'preact';
import type { Step } from '#engine';
import { request, runUrl } from '../api.js';
import { number, spanBetween } from '../format.js';
import { hrefOf } from '../route.js';
import { Action, Field } from './action.js';
import { JsonField, parseJson } from './json-field.js';
import { Table } from './table.js';
import { Card, Json, RunLink, Time } from './values.js';

const SHOWN = 200;

/** Nothing for a run that has no steps. */
export function Steps({ id, steps }: { id: string; steps: Step[] }): JSX.Element | null {
  if (steps.length === 0) return null;
  const cut = steps.length > SHOWN && (
    <span class="muted">
      The last {SHOWN} of {number(steps.length)}
    </span>
  );
  return (
    <Card title="Steps" aside={cut}>
      <Table
        rows={steps.slice(-SHOWN)}
        keyOf={({ completion, name }) => `${completion}:${name}`}
        columns={[
          {
            title: 'Step',
            look: 'roomy',
            cell: ({ name, run }) => (
              <>
                <bdi>{name}</bdi>
                {run !== id && (
                  <span class="under">
                    from <RunLink id={run} />
                  </span>
                )}
              </>
            ),
          },
          { title: 'Kind', look: 'tight', cell: ({ kind }) => kind },
          { title: 'Started', look: 'tight extra', cell: (step) => <Time at={step.startedAt} /> },
          {
            title: 'Took',
            look: 'number',
            cell: (step) => spanBetween(step.startedAt, step.finishedAt) || 'unfinished',
          },
          { title: 'Detail', look: 'whole detail', cell: detailOf },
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
  const send = async ({ name, data }: Record<string, string>): Promise<string> => {
    await request(`${runUrl(id)}/send`, { name, data: parseJson('data', data) ?? null });
    return 'The message has been sent.';
  };
  return (
    <Action label="Send a message" act={send}>
      <p>The message is kept until the handler receives it.</p>
      <Field label="Name" name="name" required />
      <JsonField label="Data" name="data" placeholder='{"from":"ops"}' />
    </Action>
  );
}
