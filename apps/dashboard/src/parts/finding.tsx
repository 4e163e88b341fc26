import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Page, Query } from '../api.js';
import { hrefOf, refine, type Route } from '../route.js';

const TYPING_MS = 200;

/** Part of a name, or `label=value`. */
export function searchQuery(text = ''): Query {
  return /^[^=]+=/.test(text) ? { label: text } : { search: text };
}

export function Search({ value = '' }: { value: string | undefined }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  useEffect(() => {
    if (input.current && document.activeElement !== input.current) input.current.value = value;
  }, [value]);
  useEffect(() => (): void => clearTimeout(timer.current), []);
  const typed = (): void => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => refine({ q: input.current?.value.trim() }), TYPING_MS);
  };
  return (
    <input
      ref={input}
      type="search"
      aria-label="Search schedules"
      placeholder="Name, or label=value"
      onInput={typed}
    />
  );
}

export function Choice({
  label,
  name,
  value,
  options,
}: {
  label: string;
  name: string;
  value: string;
  options: [value: string, text: string][];
}): JSX.Element {
  return (
    <select
      aria-label={label}
      value={value}
      onChange={(event) => refine({ [name]: event.currentTarget.value })}
    >
      {options.map(([one, text]) => (
        <option value={one}>{text}</option>
      ))}
    </select>
  );
}

export function Pager({
  section,
  name,
  query,
  page,
}: {
  section: string;
  name?: string;
  query: Route['query'];
  page: Page<unknown>;
}): JSX.Element | null {
  if (!query.cursor && !page.nextCursor) return null;
  return (
    <nav class="pager" aria-label="Pages">
      {query.cursor && (
        <a class="button" href={hrefOf(section, name, { ...query, cursor: undefined })}>
          First page
        </a>
      )}
      {page.nextCursor && (
        <a
          class="button"
          onClick={() => scrollTo(0, 0)}
          href={hrefOf(section, name, { ...query, cursor: page.nextCursor })}
        >
          Next page
        </a>
      )}
    </nav>
  );
}
