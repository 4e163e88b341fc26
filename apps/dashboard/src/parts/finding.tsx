import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import type { Page } from '../api.js';
import { hrefOf, refine, type Route } from '../route.js';

const TYPING_MS = 200;

// Set while "/" is on its way to a page that has a search.
let isWanted = false;

export function focusSearch(event: KeyboardEvent): void {
  const isTyping = (event.target as Element).matches('input, textarea, dialog *');
  if (event.key !== '/' || event.ctrlKey || event.metaKey || isTyping) return;
  event.preventDefault();
  const search = document.querySelector<HTMLElement>('input[type=search]');
  isWanted = !search;
  if (search) search.focus();
  else location.assign(hrefOf('schedules'));
}

export function Search({ value = '' }: { value: string | undefined }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<number>(undefined);
  useEffect(() => {
    if (input.current && document.activeElement !== input.current) input.current.value = value;
  }, [value]);
  useLayoutEffect(() => {
    if (isWanted) input.current?.focus();
    isWanted = false;
  }, []);
  useEffect(() => (): void => clearTimeout(timer.current), []);
  const typed = (): void => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(
      () => refine({ q: input.current?.value.trim(), windows: undefined }),
      TYPING_MS,
    );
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
