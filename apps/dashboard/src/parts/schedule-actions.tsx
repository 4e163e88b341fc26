import type { JSX } from 'preact';
import type { BackfillTick, Moved, ScheduleStatus } from '#engine';
import { request, scheduleUrl } from '../api.js';
import { count, stamp } from '../format.js';
import { hrefOf } from '../route.js';
import { Action, Field } from './action.js';

export function ScheduleActions({ status }: { status: ScheduleStatus }): JSX.Element {
  const { name, pause, next, oneOff, definition } = status;
  const post = <Answer,>(verb: string, body: object = {}): Promise<Answer> =>
    request(`${scheduleUrl(name)}/${verb}`, body);
  const zone = definition.timeZone ?? 'UTC';

  const backfill = async ({ from, to, dryRun }: Record<string, string>): Promise<string> => {
    const ticks = await post<BackfillTick[]>('backfill', { from, to, dryRun: Boolean(dryRun) });
    const missing = ticks.filter(({ standing }) => standing === 'missing').length;
    return `Of ${count(ticks.length, 'tick')} in that range, ${missing} ${dryRun ? 'would be run' : 'will be run'}.`;
  };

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
          {next && (
            <Action label="Skip next" act={() => post<Moved[]>('skip', { tick: next })}>
              <p>Skips the tick of {stamp(next)}.</p>
            </Action>
          )}
          <Action label="Backfill" act={backfill}>
            <p>Runs the past ticks in a range that have no successful run, oldest first.</p>
            <Field
              label={`From, in ${zone}`}
              name="from"
              placeholder="2027-03-01 or 2027-03-01 09:00"
              required
            />
            <Field label="To, inclusive" name="to" placeholder="2027-03-07" required />
            <Field label="Only count them" name="dryRun" type="checkbox" />
          </Action>
        </>
      )}
    </div>
  );
}
