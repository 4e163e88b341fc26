import type { JSX } from 'preact';
import { request, withQuery } from '../api.js';
import { BROWSER_ZONE, chooseZone, currentZone, stamp } from '../zone.js';

interface TimeFieldProps {
  label: string;
  name: string;
  /** An instant to start from. */
  value?: string;
  /** An inclusive end: a date alone takes in the whole of that day. */
  end?: boolean;
  required?: boolean;
  /** Leaves the label to screen readers, for a field in a row of controls. */
  bare?: boolean;
}

/** A time, typed in the zone that the page shows. `readFields` turns it into an instant. */
export function TimeField({
  label,
  name,
  value,
  end,
  required,
  bare,
}: TimeFieldProps): JSX.Element {
  const title = `${label}, in ${currentZone()}`;
  const shown = value?.endsWith('Z') && !Number.isNaN(Date.parse(value)) ? stamp(value) : value;
  const input = (
    <input
      key={shown}
      name={name}
      defaultValue={shown}
      required={required}
      data-bound={end ? 'end' : 'start'}
      data-instant={value}
      aria-label={bare ? title : undefined}
      title={bare ? title : undefined}
      placeholder={stamp(Date.now()).slice(0, 16)}
      autocomplete="off"
    />
  );
  return bare ? (
    input
  ) : (
    <label>
      {title}
      {input}
    </label>
  );
}

/** The fields of a form that are filled in, with each `TimeField` as an ISO instant. */
export async function readFields(form: HTMLFormElement): Promise<Record<string, string>> {
  const filled = [...new FormData(form)].filter(([, value]) => value !== '');
  const fields = Object.fromEntries(filled) as Record<string, string>;
  for (const input of form.querySelectorAll<HTMLInputElement>('input[data-bound]'))
    if (input.name in fields) fields[input.name] = await instantOf(input);
  return fields;
}

/** The server reads the text, so a field takes every spelling that the command line does. */
async function instantOf({ value, defaultValue, dataset }: HTMLInputElement): Promise<string> {
  // What is shown leaves out the milliseconds.
  if (dataset.instant && value === defaultValue) return dataset.instant;
  const query = { text: value, timeZone: currentZone(), bound: dataset.bound };
  return (await request<{ at: string }>(withQuery('v1/time', query))).at;
}

export function ZoneSwitch(): JSX.Element {
  const zone = currentZone();
  const first = [...new Set([BROWSER_ZONE, 'UTC', zone])];
  const others = Intl.supportedValuesOf('timeZone').filter((name) => !first.includes(name));
  return (
    <select
      class="zone"
      aria-label="Time zone"
      title="The zone of every time and time field"
      value={zone}
      onChange={(event) => chooseZone(event.currentTarget.value)}
    >
      {[...first, ...others].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
