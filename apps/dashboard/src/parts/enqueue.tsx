import type { JSX } from 'preact';
import type { Enqueued } from '#engine';
import { request } from '../api.js';
import { hrefOf } from '../route.js';
import { Action, Field } from './action.js';
import { JsonField, parseJson } from './json-field.js';
import { TimeField } from './time-field.js';
import { RunLink } from './values.js';

async function enqueue({
  payload,
  ...options
}: Record<string, string>): Promise<JSX.Element | undefined> {
  const body = { ...options, payload: parseJson('payload', payload) };
  const { id, created } = await request<Enqueued>('v1/runs', body);
  if (created) {
    location.assign(hrefOf('runs', id));
    return undefined;
  }
  return (
    <>
      No run was made, as <RunLink id={id} /> holds that key.
    </>
  );
}

/** The props are what the fields start from. */
export function Enqueue({
  job,
  queue,
  group,
}: {
  job?: string;
  queue?: string;
  group?: string;
}): JSX.Element {
  return (
    <Action label="Enqueue" primary act={enqueue}>
      <Field label="Job" name="job" defaultValue={job} required />
      <JsonField label="Payload" name="payload" placeholder='{"customer":"ada"}' />
      <div class="fields">
        <Field label="Queue" name="queue" defaultValue={queue} placeholder="default" />
        <Field label="Group" name="group" defaultValue={group} placeholder="None" />
      </div>
      <Field label="Key" name="key" placeholder="A repeat of it makes no new run" />
      <TimeField label="Due, if not now" name="at" />
    </Action>
  );
}
