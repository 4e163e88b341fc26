import { useEffect, useState } from 'preact/hooks';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  /** Whether the same request may yet succeed. */
  get isPassing(): boolean {
    return this.status === 0 || this.status >= 500;
  }
}

export type Query = Record<string, string | number | null | undefined>;

export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value ? [[name, String(value)]] : [],
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs).toString()}` : path;
}

/** A browser takes `.` and `..` out of a path, so the API takes those names after a tab. */
const segment = (name: string): string => encodeURIComponent(name).replace(/^\.\.?$/, '%09$&');

export const graphUrl = (name: string): string => `v1/graph/${segment(name)}`;
export const scheduleUrl = (name: string): string => `v1/schedules/${segment(name)}`;
export const runUrl = (id: string): string => `v1/runs/${encodeURIComponent(id)}`;
export const queueUrl = (name: string): string => `v1/queues/${segment(name)}`;
export const groupUrl = (queue: string, name: string): string =>
  `${queueUrl(queue)}/groups/${segment(name)}`;

/** URLs are relative, so the dashboard works under any path that a proxy gives it. */
export async function request<Answer>(
  url: string,
  body?: object,
  { method = 'POST', timeoutMs = 20_000 } = {},
): Promise<Answer> {
  const init = body && {
    method,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  };
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(timeoutMs) }).catch(
    () => {
      throw new ApiError(0, 'the server does not answer');
    },
  );
  if (response.status === 401) location.assign(`sign-in${location.hash}`);
  const answer: unknown = await response.json().catch(() => {
    // An answer that was cut off, or a proxy's own page, must not pass for data.
    if (response.ok) throw new ApiError(0, 'the answer of the server cannot be read');
    return {};
  });
  if (!response.ok)
    throw new ApiError(
      response.status,
      (answer as { detail?: string }).detail ?? `the server answered ${response.status}`,
    );
  if (body) dispatchEvent(new Event('changed'));
  return answer as Answer;
}

export interface Live<Data> {
  /** The latest answer, which stays while a refresh fails. */
  data?: Data;
  error?: ApiError;
}

const RETRY_MS = 2000;

/**
 * Reads a URL again and again while the page is visible, and at once after any action. With
 * `Infinity` it is read until it has been answered.
 */
export function useLive<Data>(url: string, everyMs = 2000): Live<Data> {
  const [state, setState] = useState<Live<Data> & { url?: string }>({});
  useEffect(() => {
    let timer: number | undefined;
    let latest = 0;
    const load = async (): Promise<void> => {
      const turn = ++latest;
      clearTimeout(timer);
      const next = await request<Data>(url).then(
        (data): Live<Data> => ({ data }),
        (error: unknown): Live<Data> => ({ error: error as ApiError }),
      );
      if (turn !== latest) return;
      setState((old) => ({
        url,
        data: old.url === url && next.error?.status !== 404 ? old.data : undefined,
        ...next,
      }));
      const wait = next.error ? Math.min(everyMs, RETRY_MS) : everyMs;
      if (!document.hidden && wait < Infinity) timer = window.setTimeout(refresh, wait);
    };
    const refresh = (): void => void load();
    const listening = new AbortController();
    for (const event of ['changed', 'visibilitychange'])
      addEventListener(event, refresh, { signal: listening.signal });
    refresh();
    return (): void => {
      latest++;
      clearTimeout(timer);
      listening.abort();
    };
  }, [url, everyMs]);
  return state.url === url ? state : {};
}
