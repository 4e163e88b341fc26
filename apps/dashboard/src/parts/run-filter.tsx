// The filters of `runs.list`, as they stand in the address of the runs page.
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Query, withQuery } from '../api.js';
import { capital } from '../format.js';
import { hrefOf, type Route } from '../route.js';
import { Field } from './action.js';
import { readFields, TimeField } from './time-field.js';
import { Facts, Time } from './values.js';

/** Labels are `name=value`, under `label`, `label2` and so on. */
export type Filter = Record<string, string | undefined>;

const TEXTS = {
  job: 'Job',
  schedule: 'Schedule',
  queue: 'Queue',
  group: 'Group',
  error: 'Error contains',
  parent: 'Child of',
};
const TITLES = new Map(
  Object.entries({ state: 'State', ...TEXTS, key: 'Key', since: 'Since', until: 'Until' }),
);

const isLabel = (name: string): boolean => /^label\d*$/.test(name);
const titleOf = (name: string): string => TITLES.get(name) ?? 'Label';
const labelsOf = (filter: Filter): string[] =>
  Object.entries(filter).flatMap(([name, value]) => (isLabel(name) && value) || []);
const withoutLabels = (filter: Filter): Filter =>
  Object.fromEntries(Object.entries(filter).filter(([name]) => !isLabel(name)));

export const runsHref = (filter: Filter): string => hrefOf('runs', undefined, filter);

export function filterOf(query: Route['query']): Filter {
  return Object.fromEntries(
    Object.entries(query).filter(([name, value]) => value && (TITLES.has(name) || isLabel(name))),
  );
}

export function listUrl(filter: Filter, page: Query): string {
  const labels = labelsOf(filter).map((pair) => `&label=${encodeURIComponent(pair)}`);
  return withQuery('v1/runs', { ...withoutLabels(filter), ...page }) + labels.join('');
}

export function toBody(filter: Filter): object {
  const pairs = labelsOf(filter).map((pair) => pair.split(/=(.*)/s, 2) as [string, string]);
  return {
    ...withoutLabels(filter),
    labels: pairs.length > 0 ? Object.fromEntries(pairs) : undefined,
  };
}

function Value({ name, value = '' }: { name: string; value: string | undefined }): JSX.Element {
  const isTime = ['since', 'until'].includes(name) && !Number.isNaN(Date.parse(value));
  return isTime ? <Time at={value} /> : <bdi>{value}</bdi>;
}

export function FilterFacts({ filter }: { filter: Filter }): JSX.Element {
  const facts = Object.entries(withoutLabels(filter)).map(
    ([name, value]) => [titleOf(name), value && <Value name={name} value={value} />] as const,
  );
  return <Facts facts={{ ...Object.fromEntries(facts), Labels: labelsOf(filter).join(', ') }} />;
}

/** The filters in force, each a link that removes it, and a form for them all. */
export function Filters({ filter }: { filter: Filter }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <>
      <div class="chips">
        <button aria-expanded={open} onClick={() => setOpen(!open)}>
          Filters
        </button>
        {Object.entries(filter).map(([name, value]) => (
          <a
            key={name}
            class="chip"
            title="Remove this filter"
            href={runsHref({ ...filter, [name]: undefined })}
          >
            <span class="muted">{titleOf(name)}</span> <Value name={name} value={value} />{' '}
            <span aria-label="(remove)">×</span>
          </a>
        ))}
      </div>
      {open && <FilterForm key={runsHref(filter)} filter={filter} done={() => setOpen(false)} />}
    </>
  );
}

function FilterForm({ filter, done }: { filter: Filter; done: () => void }): JSX.Element {
  const [error, setError] = useState<string>();
  const apply = (fields: Filter): void => {
    location.assign(runsHref({ state: filter.state, ...fields }));
    done();
  };
  return (
    <form
      class="card filters"
      aria-label="Filters"
      onSubmit={(event) => {
        event.preventDefault();
        readFields(event.currentTarget).then(apply, (thrown: unknown) =>
          setError((thrown as Error).message),
        );
      }}
    >
      {Object.entries(TEXTS).map(([name, label]) => (
        <Field label={label} name={name} defaultValue={filter[name]} />
      ))}
      <Field label="Enqueue key" name="key" defaultValue={filter.key} placeholder="Needs a job" />
      {[...labelsOf(filter), ''].map((pair, index) => (
        <Field
          label="Label"
          name={`label${index > 0 ? index + 1 : ''}`}
          defaultValue={pair}
          placeholder="name=value"
        />
      ))}
      <TimeField label="Since" name="since" value={filter.since} />
      <TimeField label="Until" name="until" value={filter.until} end />
      <div class="actions">
        <button class="primary">Apply</button>
      </div>
      {error && (
        <p class="banner" role="alert">
          {capital(error)}
        </p>
      )}
    </form>
  );
}
