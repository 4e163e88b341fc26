import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { GroupLimits, GroupStatus, QueueStatus } from '#engine';
import { groupUrl, queueUrl, request } from '../api.js';
import { capital, number } from '../format.js';
import { Action, Field } from './action.js';

type Fields = Record<string, string>;

const UNITS = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'm'],
  [1000, 's'],
] as const;

/** Unlike `span`, it does not round, as it is sent back when a form is saved. */
function exactly(ms: number): string {
  const [size, unit] = UNITS.find(([one]) => ms % one === 0) ?? [1, 'ms'];
  return `${ms / size}${unit}`;
}

/** Empty if there are none. */
export function describeLimits({
  concurrency,
  rateLimit,
  ordered,
  weight = 1,
}: Partial<GroupLimits> = {}): string {
  return [
    concurrency && `${number(concurrency)} at once`,
    rateLimit && `${number(rateLimit.max)} every ${exactly(rateLimit.duration)}`,
    ordered && 'in order',
    weight !== 1 && `weight ${weight}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const ownLimitsOf = (group: GroupStatus | undefined): Partial<GroupLimits> =>
  Object.fromEntries(group?.ownLimits.map((one) => [one, group.limits[one]]) ?? []);

// A field that is left empty removes its limit. Half a rate limit is for the server to refuse.
const toQueueLimits = ({ concurrency, max, duration }: Fields): object => ({
  concurrency: concurrency ? Number(concurrency) : null,
  rateLimit: (max ?? duration) ? { max: max && Number(max), duration } : null,
});

const toGroupLimits = (fields: Fields): object => ({
  ...toQueueLimits(fields),
  ordered: fields.ordered ? fields.ordered === 'true' : null,
  weight: fields.weight ? Number(fields.weight) : null,
});

async function save(url: string, changes: object): Promise<string | undefined> {
  const { notices } = await request<{ notices?: string[] }>(url, changes, { method: 'PATCH' });
  return notices && ['Saved', ...notices].map((notice) => `${capital(notice)}.`).join(' ');
}

/** `absent` is what an empty field stands for. */
function LimitFields({
  limits: { concurrency, rateLimit },
  absent,
}: {
  limits: Partial<GroupLimits>;
  absent: string;
}): JSX.Element {
  return (
    <>
      <Field
        label="Attempts at once"
        name="concurrency"
        type="number"
        defaultValue={concurrency?.toString()}
        placeholder={absent}
      />
      <div class="fields">
        <Field
          label="Starts, at most"
          name="max"
          type="number"
          defaultValue={rateLimit?.max.toString()}
          placeholder={absent}
        />
        <Field
          label="In every"
          name="duration"
          defaultValue={rateLimit ? exactly(rateLimit.duration) : undefined}
          placeholder="Such as 1s or 5m"
        />
      </div>
    </>
  );
}

function TurnFields({
  limits: { ordered, weight },
  absent,
}: {
  limits: Partial<GroupLimits>;
  absent?: string;
}): JSX.Element {
  const [order, setOrder] = useState(String(ordered ?? ''));
  return (
    <div class="fields">
      <label>
        Order
        <select
          name="ordered"
          value={order}
          onChange={(event) => setOrder(event.currentTarget.value)}
        >
          <option value="">{absent ?? 'Any'}</option>
          {absent && <option value="false">Any</option>}
          <option value="true">One at a time, in order</option>
        </select>
      </label>
      <Field
        label="Weight"
        name="weight"
        type="number"
        defaultValue={weight?.toString()}
        placeholder={absent ?? '1'}
      />
    </div>
  );
}

export function EditQueueLimits({ queue: { name, limits } }: { queue: QueueStatus }): JSX.Element {
  return (
    <Action label="Set limits" act={(fields) => save(queueUrl(name), toQueueLimits(fields))}>
      <p>These apply to all the queue’s runs together, across all workers.</p>
      <LimitFields limits={limits} absent="No limit" />
    </Action>
  );
}

export function EditPerGroupLimits({
  queue: { name, limits },
}: {
  queue: QueueStatus;
}): JSX.Element {
  const { ordered, weight, ...others } = limits.perGroup ?? {};
  return (
    <Action
      label="Limit each group"
      act={(fields) => save(queueUrl(name), { perGroup: toGroupLimits(fields) })}
    >
      <p>These apply to each group separately, and not to runs without a group.</p>
      <LimitFields limits={others} absent="No limit" />
      <TurnFields
        limits={{ ordered: ordered ? true : undefined, weight: weight === 1 ? undefined : weight }}
      />
    </Action>
  );
}

export function EditGroupLimits({
  queue,
  name,
  group,
}: {
  queue: string;
  name: string;
  group: GroupStatus | undefined;
}): JSX.Element {
  const own = ownLimitsOf(group);
  return (
    <Action label="Set limits" act={(fields) => save(groupUrl(queue, name), toGroupLimits(fields))}>
      <p>Each of these replaces what the queue allows each group. Empty one to restore that.</p>
      <LimitFields limits={own} absent="The queue’s" />
      <TurnFields limits={own} absent="The queue’s" />
    </Action>
  );
}
