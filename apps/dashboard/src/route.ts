import { useEffect, useState } from 'preact/hooks';
import { type Query, withQuery } from './api.js';

/** All of a page's state is in the address, after the #, so any view can be linked to. */
export interface Route {
  section: string;
  name: string | undefined;
  query: Record<string, string | undefined>;
}

export function hrefOf(section: string, name?: string, query?: Query): string {
  return withQuery(
    `#/${section}${name === undefined ? '' : `/${encodeURIComponent(name)}`}`,
    query,
  );
}

function current(): Route {
  const [path = '', search] = location.hash.slice(2).split('?');
  const [section = '', ...rest] = path.split('/');
  // URLSearchParams decodes what it can, where decodeURIComponent would throw.
  const name = new URLSearchParams(
    `name=${rest.join('/').replace(/[+&]/g, encodeURIComponent)}`,
  ).get('name');
  return {
    section,
    name: name || undefined,
    query: Object.fromEntries(new URLSearchParams(search)),
  };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => addEventListener('hashchange', () => setRoute(current())), []);
  return route;
}

/** Changes the present page's query, and goes back to its first page. */
export function refine(changes: Query): void {
  const { section, name, query } = current();
  location.replace(hrefOf(section, name, { ...query, cursor: undefined, ...changes }));
}
