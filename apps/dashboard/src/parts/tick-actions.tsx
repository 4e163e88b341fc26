import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ScheduleStatus } from '#engine';
import { request, scheduleUrl } from '../api.js';
import { stamp } from '../format.js';
import { Action, Field } from './action.js';
import { TimeField } from './time-field.js';

/** Skipping and postponing. An open dialog keeps to the tick that was next when it opened. */
export function TickActions({ status }: { status: ScheduleStatus }): JSX.Element | null {
  const [opened, setOpened] = useState<ScheduleStatus>();
  const { name, nextDueTick: tick, nextDueAt: dueAt } = opened ?? status;
  if (!tick || !dueAt) return null;
  const onToggle = (open: boolean): void => setOpened(open ? status : undefined);
  const subject = `the tick of ${stamp(tick)}${dueAt === tick ? '' : `, which is due at ${stamp(dueAt)}`}`;
  const postpone = async ({ to, by }: Record<string, string>): Promise<unknown> => {
    if (Boolean(to) === Boolean(by)) throw new Error('fill in one of “Until” and “Or by”');
    return request(`${scheduleUrl(name)}/postpone`, { tick, to, by });
  };
  return (
    <>
      <Action
        label="Skip next"
        onToggle={onToggle}
        act={() => request(`${scheduleUrl(name)}/skip`, { tick })}
      >
        <p>Skips {subject}. That can be undone until then.</p>
      </Action>
      <Action label="Postpone next" onToggle={onToggle} act={postpone}>
        <p>Postpones {subject}. Its run keeps its id.</p>
        <TimeField label="Until" name="to" />
        <Field label="Or by" name="by" placeholder="2h" />
      </Action>
    </>
  );
}

/** The ticks to come that an operator has skipped or postponed. */
export function Moves({ status: { name, moves } }: { status: ScheduleStatus }): JSX.Element {
  return (
    <>
      {moves.map(({ tick, dueAt }) => (
        <div key={tick} class="banner note move">
          <span>
            The tick of {stamp(tick)}{' '}
            {dueAt ? `is postponed to ${stamp(dueAt)}` : 'will be skipped'}.
          </span>
          {!dueAt && (
            <Action label="Undo skip" act={() => request(`${scheduleUrl(name)}/unskip`, { tick })}>
              <p>The tick of {stamp(tick)} runs after all.</p>
            </Action>
          )}
        </div>
      ))}
    </>
  );
}
