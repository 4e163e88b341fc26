import type { JSX } from 'preact';
import type { ScheduleStatus } from '#engine';
import { request, scheduleUrl } from '../api.js';
import { hrefOf } from '../route.js';
import { Action, Field } from './action.js';
import { Backfill } from './backfill.js';
import { TickActions } from './tick-actions.js';

export function ScheduleActions({ status }: { status: ScheduleStatus }): JSX.Element {
  const { name, pause, oneOff } = status;
  const post = <Answer,>(verb: string, body: object = {}): Promise<Answer> =>
    request(`${scheduleUrl(name)}/${verb}`, body);

  return (
    <div class="actions">
      <Action
        label="Trigger"
        primary
        act={() =>
          post<{ id: string }>('trigger').then(({ id }) => location.assign(hrefOf('runs', id)))
        }
      >
        <p>Makes one extra run now. The schedule’s ticks are not affected.</p>
      </Action>
      {!oneOff && (
        <>
          {pause ? (
            <Action key="resume" label="Resume" act={() => post('resume')}>
              <p>Ticks run again from now on. Nothing that was skipped is made up.</p>
            </Action>
          ) : (
            <Action key="pause" label="Pause" act={(fields) => post('pause', fields)}>
              <p>
                Ticks are recorded as skipped until the schedule is resumed. A run under way goes
                on.
              </p>
              <Field label="Why" name="note" />
              <Field label="For how long" name="for" placeholder="2h, or empty until resumed" />
            </Action>
          )}
          <TickActions status={status} />
          <Backfill name={name} />
        </>
      )}
    </div>
  );
}
